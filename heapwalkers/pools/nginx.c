// The walker for nginx's pools, whose layout has been the same since 1.0.
//
// A pool is a chain of chunks of one size, and its record begins the first. Each chunk knows how far it is used.
// What is too large for a chunk comes from malloc, and is kept in a list. Pools have neither a parent nor a name,
// so we call each after what its log says that the connection is doing.
#include "heapwalkers/pools/common.h"

enum { LAST, END, NEXT, FAILED, CHUNK_WORDS };
enum { LARGEST_SMALL = CHUNK_WORDS, CURRENT, CHAIN, LARGE, CLEANUP, LOG, POOL_WORDS };
enum { LARGE_NEXT, LARGE_BLOCK };
enum { LOG_ACTION = 8 };

/** The size of the chunk that begins the block; 0 if none does. */
static uint64_t chunk_size(const struct heap *heap, struct range block, uint64_t header_words)
{
	uint64_t last = word_at(heap, block.start, LAST), end = word_at(heap, block.start, END);
	bool is_one =
		last >= block.start + header_words * heap->snapshot->word_size && last <= end && end <= block.end;
	return is_one ? end - block.start : 0;
}

static bool is_pool(const struct heap *heap, struct range block)
{
	uint64_t size = chunk_size(heap, block, POOL_WORDS), largest = word_at(heap, block.start, LARGEST_SMALL);
	uint64_t available = size - POOL_WORDS * (uint64_t)heap->snapshot->word_size;
	return size && largest == min_u64(available, heap->snapshot->page_size - 1) &&
	       word_at(heap, block.start, CURRENT);
}

static void report_break(struct heap *heap, uint64_t link, const char *list)
{
	journal_problem(heap->journal, PROBLEM_BROKEN_LIST, link,
	                "the list of %s of an nginx pool breaks at this link, or was caught in a change", list);
}

static void add_chunks(struct heap *heap, unsigned arena, uint64_t pool, struct map *seen)
{
	uint64_t word = heap->snapshot->word_size, size = word_at(heap, pool, END) - pool;
	for (uint64_t chunk = pool, next; chunk; chunk = next) {
		uint64_t first = chunk + (chunk == pool ? POOL_WORDS : CHUNK_WORDS) * word;
		add_bump_chunk(heap, arena, (struct range){chunk, chunk + size},
		               (struct range){first, word_at(heap, chunk, LAST)});
		next = word_at(heap, chunk, NEXT);
		struct range block = heap_outer_block(heap, next);
		if (next && (block.start != next || chunk_size(heap, block, CHUNK_WORDS) != size ||
		             !map_claim(seen, next))) {
			report_break(heap, chunk + NEXT * word, "chunks");
			return;
		}
	}
}

static void add_large_blocks(struct heap *heap, unsigned arena, uint64_t pool, struct map *seen)
{
	uint64_t link = pool + LARGE * (uint64_t)heap->snapshot->word_size;
	for (uint64_t entry; (entry = word_at(heap, link, LARGE_NEXT)); link = entry) {
		uint64_t start = word_at(heap, entry, LARGE_BLOCK); // 0 once it has been freed
		struct range block = heap_outer_block(heap, start);
		if (!heap_outer_block(heap, entry).end || !map_claim(seen, entry) ||
		    (start && (block.start != start || !map_claim(seen, start)))) {
			report_break(heap, link, "large blocks");
			return;
		}
		heap_add_space(heap, arena, block.start, block.end);
		heap_add_block(heap, block.start, block.end - block.start, 0);
	}
}

static const char *read_action(struct heap *heap, uint64_t pool)
{
	uint64_t action = word_at(heap, word_at(heap, pool, LOG), LOG_ACTION);
	return program_module_at(heap->program, action) ? read_pool_name(heap, action) : NULL;
}

static bool walk(struct heap *heap)
{
	if (!has_library(heap, "nginx", "ngx_create_pool"))
		return false;
	uint64_t header_size = POOL_WORDS * (uint64_t)heap->snapshot->word_size;
	range_vector blocks = {0};
	find_outer_blocks(heap, header_size, &blocks);
	AUTO_MAP seen = {0};
	vector_each(block, &blocks) {
		if (!is_pool(heap, *block) || !map_claim(&seen, block->start))
			continue;
		unsigned arena = heap_add_pool(
			heap, (struct memory_pool){.kind = "nginx pool",
		                                   .name = read_action(heap, block->start),
		                                   .header = {block->start, block->start + header_size}});
		add_chunks(heap, arena, block->start, &seen);
		add_large_blocks(heap, arena, block->start, &seen);
	}
	vector_free(&blocks);
	return heap->arenas.count;
}

const struct heap_walker nginx_walker = {
	.name = "nginx",
	.walk = walk,
	.smallest_request = chunk_smallest_request,
};
