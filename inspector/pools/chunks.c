#include "pools/chunks.h"

#include "heap/pools.h"

enum {
	SMALLEST_CHUNK = 256, // the first of an arena whose chunks grow
	USUAL_CHUNK = 1000,
	NOTABLE_BYTES = 256 << 10,
	NOTABLE_ONE_IN = 16,
	KNOWN_NOTABLE_ONE_IN = 64,
};

static uint64_t all_bytes(const struct blocks *objects)
{
	uint64_t bytes = 0;
#pragma omp parallel for reduction(+ : bytes) if (objects->count >= FEWEST_FOR_THREADS)
	for (size_t object = 0; object < objects->count; object++)
		bytes += block_size(objects, object);
	return bytes;
}

bool is_notable_share(const struct blocks *objects, uint64_t bytes)
{
	return bytes >= NOTABLE_BYTES && bytes >= all_bytes(objects) / NOTABLE_ONE_IN;
}

// To DWARF a chunk is bytes, perhaps behind a header. Typing may also have guessed at it from its first value.
static bool may_be_chunk(const struct chunks *chunks, uint32_t object)
{
	const struct heaps *heaps = chunks->graph->heaps;
	const struct label *label = typing_label(chunks->typing, object);
	if (graph_runtime_type(chunks->graph, object)->name ||
	    !(heaps_heap_of(heaps, object)->walker->is_malloc || heaps_is_mapping(heaps, object)))
		return false;
	if (!label->name || !label->type || label->type->size <= 1 || label->form == FORM_TAILED)
		return true;
	return label->evidence < EVIDENCE_DECLARED || (!label->is_certain && label->form != FORM_ONE);
}

// Cutting chunks up means a second round, which a few small pools in a large heap are not worth.
static bool has_known_chunks(const struct heaps *heaps)
{
	uint64_t bytes = 0;
	vector_each(heap, &heaps->list)
		bytes += (*heap)->pools ? ranges_overlap(&(*heap)->pools->chunks, 0, UINT64_MAX) : 0;
	return bytes && bytes >= all_bytes(&heaps->objects) / KNOWN_NOTABLE_ONE_IN;
}

static uint64_t possible_chunk_bytes(const struct chunks *chunks)
{
	uint64_t bytes = 0;
	blocks_each_of_size(object, chunks->graph->objects, USUAL_CHUNK, UINT64_MAX)
		bytes += may_be_chunk(chunks, object) ? block_size(chunks->graph->objects, object) : 0;
	return bytes;
}

bool chunks_list(struct chunks *chunks)
{
	const struct heaps *heaps = chunks->graph->heaps;
	const struct blocks *objects = &heaps->objects;
	bool has_known = has_known_chunks(heaps);
	if (!has_known && !is_notable_share(objects, possible_chunk_bytes(chunks)))
		return false;
	blocks_each_of_size(object, objects, has_known ? 0 : SMALLEST_CHUNK, UINT64_MAX) {
		bool is_known = has_known && heaps_is_in_chunk(heaps, object);
		if (is_known || (objects->sizes[object] >= SMALLEST_CHUNK && may_be_chunk(chunks, object)))
			vector_push(&chunks->list, (struct chunk){.object = object,
			                                          .group = chunks->list.count,
			                                          .is_known = is_known});
	}
	chunks->is_chunk = bitmap_new(objects->count);
	vector_each(chunk, &chunks->list)
		bitmap_set(chunks->is_chunk, chunk->object);
	chunks->ranks = bitmap_ranks(chunks->is_chunk, objects->count);
	return true;
}

void chunks_free(struct chunks *chunks)
{
	vector_free(&chunks->list);
	vector_free(&chunks->values);
	free(chunks->is_chunk);
	free(chunks->ranks);
	free(chunks->is_pointed_at);
}

static void mark(struct chunks *chunks, uint32_t target, uint64_t address)
{
	const struct chunk *chunk = target == NO_OBJECT ? NULL : chunk_of(chunks, target);
	if (!chunk || !chunk->is_examined || address - chunk_start(chunks, chunk) >= chunk_span(chunks, chunk))
		return;
	bitmap_set(chunks->is_pointed_at,
	           chunk->first_word + ((address - chunk_start(chunks, chunk)) >> chunks->graph->word_shift));
}

// The graph leaves out the pointers that stay within an object, so the chunk's words are read again. An empty list
// and a short string point just beside themselves, and that is not where a value begins.
static void mark_from_chunk(struct chunks *chunks, const struct chunk *chunk)
{
	const struct heaps *heaps = chunks->graph->heaps;
	uint64_t word = chunks->graph->word_size, start = chunk_start(chunks, chunk);
	struct range rest = {start, start + chunk_span(chunks, chunk)};
	for (struct extent stored; snapshot_next_stored(heaps->snapshot, &rest, &stored);) {
		for (uint64_t at = stored.start; at + word <= stored.end; at += word) {
			uint64_t value = load_number(stored.bytes + (at - stored.start), word);
			if (value - heaps->index.lowest < heaps->index.breadth && value != at &&
			    value != at - word && value != at + 2 * word)
				mark(chunks, heaps_object_at(heaps, value), value);
		}
	}
}

void chunks_mark_places(struct chunks *chunks)
{
	const struct graph *graph = chunks->graph;
	size_t words = 0;
	vector_each(chunk, &chunks->list) {
		chunk->first_word = words;
		words += chunk->is_examined ? (chunk_span(chunks, chunk) >> graph->word_shift) + 1 : 0;
	}
	chunks->is_pointed_at = bitmap_new(words);
	for (uint32_t node = 0; node < graph->node_count; node++) {
		const struct chunk *chunk = chunk_of(chunks, node);
		if (chunk && chunk->is_examined) {
			mark_from_chunk(chunks, chunk);
			continue;
		}
		pointers_each(pointer, graph, node)
			if (!pointer->is_precise && bitmap_get(chunks->is_chunk, pointer->target))
				mark(chunks, pointer->target,
				     block_start(graph->objects, pointer->target) +
				             pointer_depth(graph, node, pointer));
	}
}

uint64_t chunk_next_place(const struct chunks *chunks, const struct chunk *chunk, uint64_t offset)
{
	uint64_t span = chunk_span(chunks, chunk), word = chunks->graph->word_size;
	size_t end = chunk->first_word + (span + word - 1) / word;
	size_t next = bitmap_next(chunks->is_pointed_at, end, chunk->first_word + (offset + word - 1) / word);
	return next < end ? (next - chunk->first_word) * word : span;
}
