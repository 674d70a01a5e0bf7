// The walker for talloc 2.1.5 and later, in which every block can be the parent of others, and frees them.
//
// A block comes from malloc, behind a header with a magic number, its size, its name, and its links to its first
// child and its siblings. Only a first child points at its parent. The number is chosen at random when the library
// is loaded, so we learn it from two headers that are linked to each other. A talloc_pool() is one larger malloc
// block, with a short header of its own, from which its descendants take their memory.
//
// Each tree has a row in `heaps`. An object spans just what the program asked for, and counts for its header too.
#include "heapwalkers/pools/talloc.h"

#include <inttypes.h>

enum { IS_FREE = 1, IS_POOL = 4, IS_IN_POOL = 8, FLAG_BITS = 15 };
enum { POOL_END, POOL_COUNT, POOL_SIZE, POOL_WORDS };
enum { ALIGNMENT = 16, BLOCKS_SAMPLED = 256, NO_ARENA = -1 };

struct talloc_block {
	uint64_t start, end; // from its header to the end of what the program asked for
	struct range outer;  // the malloc block; empty for one in a pool
	uint64_t unused;     // of a pool: the bytes that no block has
	int arena;
};

struct talloc {
	struct heap *heap;
	uint64_t header_size, pool_header_size;
	struct map magics; // one for each copy of the library
	VECTOR(struct talloc_block) blocks;
};

static uint32_t flags_at(const struct talloc *talloc, uint64_t header)
{
	return read_number(talloc->heap->snapshot, header, 4);
}

/** The end of the block whose header is there, if it is in use and fits below `limit`; else 0. */
static uint64_t block_limit(const struct talloc *talloc, uint64_t header, uint64_t limit)
{
	uint64_t start = header + talloc->header_size, size = word_at(talloc->heap, header, SIZE);
	return start <= limit && size <= limit - start && !(flags_at(talloc, header) & IS_FREE) ? start + size : 0;
}

static void learn_magic(struct talloc *talloc, uint64_t header, uint64_t limit)
{
	const struct heap *heap = talloc->heap;
	uint32_t magic = flags_at(talloc, header) & ~(uint32_t)FLAG_BITS;
	if (!magic || !block_limit(talloc, header, limit) || map_get(&talloc->magics, magic))
		return;
	uint64_t child = word_at(heap, header, CHILD), next = word_at(heap, header, NEXT);
	uint64_t other = child ? child : next, name = word_at(heap, header, NAME);
	bool is_linked = other != header && word_at(heap, other, child ? PARENT : PREVIOUS) == header &&
	                 (flags_at(talloc, other) & ~(uint32_t)FLAG_BITS) == magic;
	bool fills_block = limit - block_limit(talloc, header, limit) < (limit - header) / 2;
	if (is_linked && (fills_block || flags_at(talloc, header) & IS_POOL) &&
	    (name == header + talloc->header_size || read_pool_name(talloc->heap, name)) &&
	    !word_at(heap, header, PARENT) + !word_at(heap, header, PREVIOUS) > 0 &&
	    (flags_at(talloc, header) & IS_IN_POOL) == (word_at(heap, header, POOL) ? IS_IN_POOL : 0))
		map_claim(&talloc->magics, magic);
}

// A program that has talloc linked in, and is stripped, shows it only by its blocks.
static void learn_magics(struct talloc *talloc)
{
	bool is_expected = has_library(talloc->heap, "libtalloc", "_talloc_free");
	vector_each(outer, &talloc->heap->all->list) {
		const struct blocks *blocks = &(*outer)->blocks;
		for (size_t i = 0; i < blocks->count; i += is_expected ? 1 : blocks->count / BLOCKS_SAMPLED + 1) {
			if (blocks->sizes[i] < talloc->header_size)
				continue;
			learn_magic(talloc, block_start(blocks, i), block_end(blocks, i));
			if (flags_at(talloc, block_start(blocks, i) + talloc->pool_header_size) & IS_POOL)
				learn_magic(talloc, block_start(blocks, i) + talloc->pool_header_size,
				            block_end(blocks, i));
		}
	}
}

static bool has_magic(const struct talloc *talloc, uint64_t header)
{
	return map_get(&talloc->magics, flags_at(talloc, header) & ~(uint32_t)FLAG_BITS);
}

/** Adds the blocks that lie in the pool, and in pools within it. Returns the bytes that they count for. */
static uint64_t find_members(struct talloc *talloc, struct range used)
{
	uint64_t bytes = 0;
	for (uint64_t at = used.start; at < used.end;) {
		bool is_member = has_magic(talloc, at) && flags_at(talloc, at) & IS_IN_POOL;
		uint64_t end = is_member ? block_limit(talloc, at, used.end) : 0;
		if (end)
			vector_push(&talloc->blocks,
			            (struct talloc_block){.start = at, .end = end, .arena = NO_ARENA});
		bytes += end ? end - at : 0;
		at += end ? align_up(end - at, ALIGNMENT) : ALIGNMENT;
	}
	return bytes;
}

static void find_block(struct talloc *talloc, struct range outer)
{
	bool is_pool = !has_magic(talloc, outer.start);
	uint64_t header = outer.start + (is_pool ? talloc->pool_header_size : 0);
	if (is_pool && (!has_magic(talloc, header) || !(flags_at(talloc, header) & IS_POOL)))
		return;
	struct talloc_block block = {
		.start = header, .end = block_limit(talloc, header, outer.end), .outer = outer, .arena = NO_ARENA};
	if (!block.end) {
		journal_problem(talloc->heap->journal, PROBLEM_DAMAGED_HEADER, header,
		                "this header of talloc has a size that its malloc block has no room for");
		return;
	}
	if (is_pool) {
		struct range used = {header + align_up(block.end - header, ALIGNMENT),
		                     min_u64(word_at(talloc->heap, outer.start, POOL_END), outer.end)};
		block.unused = outer.end - block.end - find_members(talloc, used);
	}
	vector_push(&talloc->blocks, block);
}

static struct talloc_block *block_at(const struct talloc *talloc, uint64_t header)
{
	struct talloc_block *block = ranges_find(&talloc->blocks, header);
	return block && block->start == header ? block : NULL;
}

/** Where the block's object begins. An empty block still needs a byte, for the pointers to it to find. */
static uint64_t object_start(const struct talloc *talloc, const struct talloc_block *block)
{
	uint64_t start = block->start + talloc->header_size;
	return start == block->outer.end ? start - talloc->heap->snapshot->word_size : start;
}

static void add_tree(struct talloc *talloc, struct talloc_block *top, unsigned arena)
{
	struct heap *heap = talloc->heap;
	uint64_t word = heap->snapshot->word_size;
	VECTOR(struct talloc_block *) waiting = {0};
	top->arena = (int)arena;
	vector_push(&waiting, top);
	while (waiting.count) {
		const struct talloc_block *parent = vector_pop(&waiting);
		uint64_t link = parent->start + CHILD * word;
		for (uint64_t header; (header = word_at(heap, link, 0)); link = header + NEXT * word) {
			struct talloc_block *child = block_at(talloc, header);
			if (!child && has_magic(talloc, header) && heap_outer_block(heap, header).end)
				break; // it lies in a pool that was freed while it lived on
			if (!child || child->arena != NO_ARENA) {
				journal_problem(
					heap->journal, PROBLEM_BROKEN_LIST, link,
					"talloc's list of children breaks at this link, or was caught in a change");
				break;
			}
			child->arena = (int)arena;
			heap_set_owner(heap, object_start(talloc, child), object_start(talloc, parent));
			vector_push(&waiting, child);
		}
	}
	vector_free(&waiting);
}

static void add_trees(struct talloc *talloc)
{
	struct heap *heap = talloc->heap;
	vector_each(block, &talloc->blocks) {
		bool is_top = !word_at(heap, block->start, PARENT) && !word_at(heap, block->start, PREVIOUS);
		if (!is_top || block->arena != NO_ARENA || !word_at(heap, block->start, CHILD))
			continue;
		AUTO_FREE char *name =
			string_format("%s at 0x%" PRIx64, talloc_name(heap, block->start) ?: "context",
		                      block->start + talloc->header_size);
		add_tree(talloc, block, heap_add_arena(heap, (struct arena){.name = name}));
	}
	int rest = NO_ARENA;
	vector_each(block, &talloc->blocks) {
		if (block->arena == NO_ARENA && rest == NO_ARENA)
			rest = (int)heap_add_arena(heap, (struct arena){.name = "in no tree"});
		block->arena = block->arena == NO_ARENA ? rest : block->arena;
	}
}

static void add_block(struct talloc *talloc, const struct talloc_block *block)
{
	struct heap *heap = talloc->heap;
	uint64_t start = object_start(talloc, block), end = max_u64(block->end, start + 1);
	uint8_t payload_offset = block->start + talloc->header_size - start;
	heap_add_space(heap, block->arena, block->outer.start, block->outer.end);
	if (block->unused)
		blocks_add(&heap->blocks, &(struct block){.start = start,
		                                          .end = end,
		                                          .size = block->end - block->start + block->unused,
		                                          .payload_offset = payload_offset,
		                                          .heap = heap->id});
	else
		heap_add_block(heap, start, end - start, payload_offset);
	uint64_t limit = word_at(heap, block->start, LIMIT); // a malloc block that begins with its owner's header
	if (limit && word_at(heap, limit, 0) == block->start)
		heap_set_owner(heap, limit, start);
}

static bool walk(struct heap *heap)
{
	uint64_t word = heap->snapshot->word_size;
	struct talloc talloc = {.heap = heap,
	                        .header_size = align_up(TALLOC_WORDS * word, ALIGNMENT),
	                        .pool_header_size = align_up(POOL_WORDS * word, ALIGNMENT)};
	learn_magics(&talloc);
	if (!talloc.magics.count)
		return false;
	heap->header_size = talloc.header_size;
	range_vector outer = {0};
	find_outer_blocks(heap, talloc.header_size, &outer);
	vector_each(block, &outer)
		find_block(&talloc, *block);
	vector_free(&outer);
	ranges_make_disjoint(&talloc.blocks);
	add_trees(&talloc);
	vector_each(block, &talloc.blocks)
		add_block(&talloc, block);
	vector_free(&talloc.blocks);
	map_free(&talloc.magics);
	return true;
}

const struct heap_walker talloc_walker = {.name = "talloc", .walk = walk, .annotate = talloc_annotate};
