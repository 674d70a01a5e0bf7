// pymalloc: arenas of 64 pools, each pool a header and blocks of one size.
//
// The table of arenas has no exported symbol. So pools are found by the shape of their headers, and the table is
// the block of malloc's whose entry for a pool's arena encloses that pool. It gives the arenas' exact bounds.
#include "heapwalkers/python/python.h"

#include "base/bitmap.h"
#include "heapwalkers/common/search.h"

#include <inttypes.h>

enum {
	POOLS_IN_ARENA = 64,
	LARGE_POOL = 16384,
	SMALL_POOL = 4096, // up to 3.9, and in builds without the radix tree
	POOL_HEADER = 48,
	GRAIN = 16,
	SIZE_CLASSES = 32,
	TABLE_ENTRY = 48,
	SMALLEST_TABLE = 16,
	MAX_FAILED_SEARCHES = 16,
};

enum pool_state { POOL_CARVED = 1, POOL_UNUSED };

struct pool_header {
	uint32_t used, padding;
	uint64_t first_free, next, previous;
	uint32_t arena, size_class, untouched, last_offset;
};

struct pools {
	struct python *python;
	uint64_t pool_size;
	struct map states; // by a pool's address
	unsigned failed_searches;
};

static uint64_t size_of_blocks(const struct pool_header *header)
{
	return ((uint64_t)header->size_class + 1) * GRAIN;
}

static bool read_header(const struct pools *pools, uint64_t pool, struct pool_header *ret)
{
	if (!snapshot_read(pools->python->heap->snapshot, pool, ret, sizeof *ret))
		return false;
	uint64_t size = size_of_blocks(ret);
	return ret->size_class < SIZE_CLASSES && ret->last_offset == pools->pool_size - size &&
	       ret->untouched > POOL_HEADER && ret->untouched <= pools->pool_size &&
	       (ret->untouched - POOL_HEADER) % size == 0;
}

/** The arena that the table's entry stands for; or an empty range. *carved is where its unused pools begin. */
static struct range read_entry(const struct pools *pools, uint64_t table, uint64_t index, uint64_t *carved)
{
	struct python *python = pools->python;
	uint64_t entry = table + index * TABLE_ENTRY, start = python_word(python, entry);
	uint64_t end = start + POOLS_IN_ARENA * pools->pool_size;
	uint64_t pool_count = POOLS_IN_ARENA - (start % pools->pool_size != 0);
	*carved = python_word(python, entry + 8);
	bool is_arena = start && *carved > start && *carved <= end && *carved % pools->pool_size == 0 &&
	                python_number(python, entry + 20, 4) == pool_count &&
	                snapshot_is_mapped(python->heap->snapshot, start, end);
	return is_arena ? (struct range){start, end} : (struct range){0};
}

static struct range find_table(const struct pools *pools, uint64_t pool, uint64_t index)
{
	vector_each(outer, &pools->python->heap->all->list) {
		const struct blocks *blocks = &(*outer)->blocks;
		for (size_t i = 0; i < blocks->count; i++) {
			if (block_span(blocks, i) < max_u64(index + 1, SMALLEST_TABLE) * TABLE_ENTRY)
				continue;
			uint64_t carved, table = python_payload(pools->python, block_start(blocks, i));
			struct range arena = read_entry(pools, table, index, &carved);
			if (arena.end && arena.start <= pool && pool < carved)
				return (struct range){table, block_end(blocks, i)};
		}
	}
	return (struct range){0};
}

/** False if the list leaves the pool or loops, which is reported. */
static bool mark_free_blocks(struct python *python, uint64_t pool, const struct pool_header *header, uint64_t *ret)
{
	struct journal *journal = python->heap->journal;
	uint64_t size = size_of_blocks(header), link = pool + offsetof(struct pool_header, first_free);
	for (uint64_t block = header->first_free; block; link = block, block = python_word(python, block)) {
		uint64_t offset = block - pool - POOL_HEADER;
		if (offset >= header->untouched - POOL_HEADER || offset % size) {
			journal_problem(journal, PROBLEM_BROKEN_LIST, link,
			                "this link in a free list of pymalloc was overwritten");
			return false;
		}
		if (!bitmap_claim(ret, offset / size)) {
			journal_problem(journal, PROBLEM_DOUBLE_FREE, block,
			                "this block is twice in a free list of pymalloc");
			return false;
		}
	}
	return true;
}

static void walk_pool(const struct pools *pools, uint64_t pool, const struct pool_header *header)
{
	struct python *python = pools->python;
	uint64_t is_free[LARGE_POOL / GRAIN / 64] = {0};
	uint64_t size = size_of_blocks(header), first = pool + POOL_HEADER;
	uint64_t touched = header->used ? (header->untouched - POOL_HEADER) / size : 0;
	bool is_whole = !header->used || mark_free_blocks(python, pool, header, is_free);
	uint64_t used = 0, free_from = 0;
	for (uint64_t i = 0; i < touched; i++) {
		if (bitmap_get(is_free, i))
			continue;
		heap_add_free(python->heap, first + free_from * size, (i - free_from) * size, i - free_from);
		python_add_block(python, first + i * size, first + (i + 1) * size);
		free_from = i + 1;
		used++;
	}
	uint64_t rest = (pools->pool_size - POOL_HEADER) / size - free_from;
	heap_add_free(python->heap, first + free_from * size, rest * size, used ? rest : 1);
	// A thread may have stopped between changing the list and changing the count.
	if (is_whole && (used > header->used + UINT64_C(1) || used + 1 < header->used))
		journal_problem(python->heap->journal, PROBLEM_WRONG_TOTAL, pool,
		                "this pool of pymalloc counts %" PRIu32
		                " blocks in use, and its free list leaves %" PRIu64,
		                header->used, used);
}

static void add_arena(struct pools *pools, struct range arena, uint64_t carved)
{
	struct python *python = pools->python;
	uint64_t first = align_up(arena.start, pools->pool_size), last = align_down(arena.end, pools->pool_size);
	if (map_get(&pools->states, first))
		return;
	if (!python->arenas.count)
		python->pooled_arena = heap_add_arena(python->heap, (struct arena){.name = "pymalloc"});
	heap_add_space(python->heap, python->pooled_arena, arena.start, arena.end);
	vector_push(&python->arenas, arena);
	for (uint64_t pool = first; pool < last; pool += pools->pool_size)
		map_put(&pools->states, pool, pool < carved ? POOL_CARVED : POOL_UNUSED);
}

static void add_arenas_of_table(struct pools *pools, struct range table)
{
	// Its length is a power of two, and what follows that in its block is stale.
	uint64_t count = UINT64_C(1) << (63 - __builtin_clzll((table.end - table.start) / TABLE_ENTRY));
	for (uint64_t i = 0, carved; i < count; i++) {
		struct range arena = read_entry(pools, table.start, i, &carved);
		if (arena.end)
			add_arena(pools, arena, carved);
	}
}

static void consider_pool(struct pools *pools, uint64_t pool)
{
	struct pool_header header;
	if (map_get(&pools->states, pool) || !read_header(pools, pool, &header))
		return;
	if (pools->failed_searches < MAX_FAILED_SEARCHES) {
		struct range table = find_table(pools, pool, header.arena);
		if (table.end)
			add_arenas_of_table(pools, table);
		pools->failed_searches += !map_get(&pools->states, pool);
	}
	// The table may be in a heap that we cannot walk. In one that we can, a pool without one is a mere copy.
	if (!heap_outer_block(pools->python->heap, pool).end)
		add_arena(pools, (struct range){pool, pool + pools->pool_size}, pool + pools->pool_size);
}

static void find_arenas(struct pools *pools)
{
	const struct snapshot *snapshot = pools->python->heap->snapshot;
	vector_each(mapping, &snapshot->mappings) {
		if (mapping_is_file(mapping) || !(mapping->flags & MAPPING_WRITE))
			continue;
		struct range rest = {mapping->start, mapping->end};
		for (uint64_t pool; next_aligned_address(snapshot, &rest, pools->pool_size, &pool);)
			consider_pool(pools, pool);
	}
	ranges_make_disjoint(&pools->python->arenas);
}

static void walk_arena(const struct pools *pools, struct range arena)
{
	struct heap *heap = pools->python->heap;
	uint64_t size = pools->pool_size;
	for (uint64_t pool = align_up(arena.start, size); pool + size <= arena.end; pool += size) {
		struct pool_header header;
		if (map_get(&pools->states, pool) != POOL_CARVED)
			heap_add_free(heap, pool, size, 1);
		else if (read_header(pools, pool, &header))
			walk_pool(pools, pool, &header);
		else
			journal_problem(heap->journal, PROBLEM_DAMAGED_HEADER, pool,
			                "the header of a pymalloc pool is damaged, so its blocks are not listed");
	}
}

void python_walk_pools(struct python *python)
{
	struct pools pools = {.python = python, .pool_size = python->layout.minor >= 10 ? LARGE_POOL : SMALL_POOL};
	find_arenas(&pools);
	if (!python->arenas.count && pools.pool_size == LARGE_POOL) {
		pools.pool_size = SMALL_POOL;
		find_arenas(&pools);
	}
	vector_each(arena, &python->arenas)
		walk_arena(&pools, *arena);
	map_free(&pools.states);
}
