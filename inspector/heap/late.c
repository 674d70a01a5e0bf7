#include "heap/late.h"

static void add_chunk(struct heap *heap, unsigned arena, const struct late_chunk *chunk, bool has_header)
{
	heap_add_space(heap, arena, chunk->start, chunk->end);
	heap_add_free(heap, chunk->unused.start, chunk->unused.end - chunk->unused.start, 1);
	range_vector taken = {0};
	vector_push(&taken, chunk->record);
	vector_push(&taken, chunk->unused);
	ranges_merge(&taken);
	for (struct range rest = {chunk->start, chunk->end}, used; ranges_next_gap(&taken, &rest, &used);)
		heap_add_chunk(heap, used.start, used.end);
	vector_free(&taken);
	if (!has_header)
		heap_add_block(heap, chunk->record.start, chunk->record.end - chunk->record.start, 0);
}

static void add_arena(struct heap *heap, const struct late_arena *arena)
{
	const struct late_chunk *chunks = heap->all->late->chunks.items + arena->first_chunk, *head = chunks;
	for (size_t i = 0; i < arena->chunk_count; i++)
		head = range_holds(chunks[i].record, arena->header) ? &chunks[i] : head;
	unsigned index = heap_add_pool(
		heap, (struct memory_pool){.kind = "arena", .name = arena->name, .header = head->record});
	for (size_t i = 0; i < arena->chunk_count; i++)
		add_chunk(heap, index, &chunks[i], &chunks[i] == head);
}

static bool walk(struct heap *heap)
{
	const struct late_pools *late = heap->all->late;
	if (!late || !late->arenas.count)
		return false;
	vector_each(arena, &late->arenas)
		add_arena(heap, arena);
	return true;
}

static void annotate(struct heap *heap, struct notes *notes)
{
	uint32_t type = notes_builtin_type(notes, CHUNK_RECORD_TYPE);
	vector_each(chunk, &heap->all->late->chunks) {
		uint32_t record =
			chunk->record.end ? heaps_object_at(notes->heaps, chunk->record.start) : NO_OBJECT;
		if (record != NO_OBJECT && !(notes->type_of && notes->type_of[record]))
			notes_set_type(notes, record, type);
	}
	vector_each(arena, &heap->all->late->arenas) {
		uint32_t header = heaps_object_at(notes->heaps, arena->header);
		struct root root = {.name = "anonymous mapping", .kind = ROOT_MAPPING, .rank = RANK_RAW};
		if (arena->is_mapped && !arena->anchor && header != NO_OBJECT)
			notes_add_root_reference(notes, notes_add_root(notes, root), NULL, header);
	}
}

const struct heap_walker late_arena_walker = {
	.name = "arena",
	.walk = walk,
	.annotate = annotate,
	.smallest_request = chunk_smallest_request,
};

void late_pools_destroy(struct late_pools *late)
{
	if (!late)
		return;
	vector_free(&late->arenas);
	vector_free(&late->chunks);
	vector_free(&late->cuts);
	free(late);
}
