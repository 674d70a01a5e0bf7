// The walker for obstacks, as the GNU C library, gnulib and libiberty have them.
//
// An obstack is a chain of chunks, of which each begins with its own end and the chunk before it. The obstack's
// record may lie anywhere. It names the newest chunk and three places in it, and by these we find it. The header of
// that chunk stands for the obstack, as the record is seldom a block of its own.
#include "heapwalkers/pools/common.h"

enum { LIMIT, PREVIOUS, CHUNK_WORDS };
enum { CHUNK_SIZE, CHUNK, OBJECT_BASE, NEXT_FREE, CHUNK_LIMIT, RECORD_WORDS };
enum {
	SMALLEST_CHUNK = 1000,
	FEWEST_BYTES = 64 << 10, // in all chunks, to be worth a search for their records
};

/** The end of the chunk that begins the block; 0 if none does. */
static uint64_t chunk_limit(const struct heap *heap, struct range block)
{
	uint64_t limit = word_at(heap, block.start, LIMIT);
	bool fills_it = limit <= block.end && limit > block.start + (block.end - block.start) / 2;
	return fills_it && limit >= block.start + CHUNK_WORDS * (uint64_t)heap->snapshot->word_size ? limit : 0;
}

/** Maps each chunk that no other leads to, to its start plus 1. Returns the bytes of all chunks. */
static uint64_t find_newest_chunks(const struct heap *heap, struct map *ret)
{
	range_vector blocks = {0};
	find_outer_blocks(heap, SMALLEST_CHUNK, &blocks);
	AUTO_MAP older = {0};
	uint64_t bytes = 0;
	size_t kept = 0;
	vector_each(block, &blocks) {
		if (!chunk_limit(heap, *block))
			continue;
		map_claim(&older, word_at(heap, block->start, PREVIOUS));
		bytes += block->end - block->start;
		blocks.items[kept++] = *block;
	}
	blocks.count = kept;
	vector_each(block, &blocks)
		if (!map_get(&older, block->start))
			map_put(ret, block->start, block->start + 1);
	vector_free(&blocks);
	return bytes;
}

// A stale copy of a record may be left on a stack or in freed memory. The one that has come furthest is the latest.
static void find_records(const struct heap *heap, struct extent stored, struct map *next_free)
{
	unsigned word = heap->snapshot->word_size;
	const uint8_t *end = stored.bytes + (stored.end - stored.start);
	for (const uint8_t *at = stored.bytes; end - at >= (ptrdiff_t)RECORD_WORDS * word; at += word) {
		uint64_t chunk = load_number(at + (size_t)CHUNK * word, word);
		uint64_t base = load_number(at + (size_t)OBJECT_BASE * word, word);
		uint64_t next = load_number(at + (size_t)NEXT_FREE * word, word);
		uint64_t limit = load_number(at + (size_t)CHUNK_LIMIT * word, word);
		if (chunk >= base || base > next || next > limit || limit - chunk > UINT32_MAX ||
		    load_number(at, word) - 1 >= limit - chunk)
			continue;
		uint64_t known = map_get(next_free, chunk);
		if (known && next > known && word_at(heap, chunk, LIMIT) == limit)
			map_put(next_free, chunk, next);
	}
}

static void add_obstack(struct heap *heap, struct range used, struct map *seen)
{
	uint64_t word = heap->snapshot->word_size, chunk = used.start, header_size = CHUNK_WORDS * word;
	unsigned arena = heap_add_pool(
		heap, (struct memory_pool){.kind = "obstack", .header = {chunk, chunk + header_size}});
	add_bump_chunk(heap, arena, (struct range){chunk, word_at(heap, chunk, LIMIT)},
	               (struct range){chunk + header_size, max_u64(used.end, chunk + header_size)});
	for (uint64_t older; (older = word_at(heap, chunk, PREVIOUS)); chunk = older) {
		struct range block = heap_outer_block(heap, older);
		uint64_t limit = block.start == older ? chunk_limit(heap, block) : 0;
		if (!limit || !map_claim(seen, older)) {
			journal_problem(
				heap->journal, PROBLEM_BROKEN_LIST, chunk + PREVIOUS * word,
				"an obstack's chain of chunks breaks at this link, or was caught in a change");
			return;
		}
		add_bump_chunk(heap, arena, (struct range){older, limit},
		               (struct range){older + header_size, limit});
	}
}

static bool walk(struct heap *heap)
{
	AUTO_MAP next_free = {0}; // by newest chunk
	if (find_newest_chunks(heap, &next_free) < FEWEST_BYTES)
		return false;
	struct range rest = {0, UINT64_MAX};
	for (struct extent stored; snapshot_next_stored(heap->snapshot, &rest, &stored);)
		find_records(heap, stored, &next_free);
	range_vector newest = {0};
	for (const struct map_entry *entry = next_free.entries;
	     entry && entry < next_free.entries + next_free.capacity; entry++)
		if (entry->value > entry->key + 1)
			vector_push(&newest, (struct range){entry->key, entry->value});
	ranges_sort(&newest);
	AUTO_MAP seen = {0};
	vector_each(used, &newest)
		add_obstack(heap, *used, &seen);
	vector_free(&newest);
	return heap->arenas.count;
}

const struct heap_walker obstack_walker = {
	.name = "obstack",
	.walk = walk,
	.smallest_request = chunk_smallest_request,
};
