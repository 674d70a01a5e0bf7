// The walker for the pools of the Apache Portable Runtime, 1.4 to 1.7, which Apache httpd and Subversion use.
//
// A pool is a ring of nodes, each a multiple of 4 KiB from malloc or, in some builds, from mmap. The pool's record
// follows the header of one of them, and points back at it. So we look at every place where a node could begin,
// which also finds the pools that have no parent. A pool that is destroyed breaks its ring, and leaves its nodes in
// the free lists of its allocator.
#include "heapwalkers/pools/common.h"

enum {
	PARENT,
	CHILD,
	SIBLING,
	PLACE_IN_PARENT,
	ALLOCATOR = 6,
	TAG = 10,
	ACTIVE,
	SELF,
	SELF_FIRST_FREE,
	POOL_WORDS
};
enum { NEXT, PLACE_IN_RING }; // then two 32-bit numbers, the first free byte and the end
enum { PAGE = 4096, SMALLEST_NODE = 2 * PAGE, LARGEST_POOL_RECORD = 256, ALLOCATOR_WORDS = 25 };

struct node {
	struct range all, used;
};

struct apr {
	struct heap *heap;
	uint64_t word, node_header_size;
	struct map seen;       // nodes and allocators
	u64_vector allocators; // each once
};

static bool read_node(const struct apr *apr, uint64_t start, struct node *ret)
{
	const struct heap *heap = apr->heap;
	uint64_t numbers = start + 2 * apr->word, units = read_number(heap->snapshot, numbers, 4) + 1;
	uint64_t first_free = word_at(heap, numbers + 8, 0), end = word_at(heap, numbers + 8, 1);
	*ret = (struct node){.all = {start, end}, .used = {start + apr->node_header_size, first_free}};
	return (end - start == units * PAGE || end - start == units * heap->snapshot->page_size) &&
	       first_free >= ret->used.start && first_free <= end && snapshot_is_mapped(heap->snapshot, start, end);
}

static bool is_linked(const struct apr *apr, uint64_t node)
{
	return word_at(apr->heap, word_at(apr->heap, node, PLACE_IN_RING), 0) == node;
}

/** The record of the live pool that lies in the node; or an empty range. */
static struct range find_record(const struct apr *apr, uint64_t start)
{
	const struct heap *heap = apr->heap;
	uint64_t pool = start + apr->node_header_size;
	struct node node;
	if (word_at(heap, pool, SELF) != start || !read_node(apr, start, &node) || !is_linked(apr, start))
		return (struct range){0};
	uint64_t end = word_at(heap, pool, SELF_FIRST_FREE);
	bool is_sound =
		end >= pool + POOL_WORDS * apr->word && end <= min_u64(node.used.end, pool + LARGEST_POOL_RECORD);
	bool is_child = word_at(heap, word_at(heap, pool, PLACE_IN_PARENT), 0) == pool;
	return is_sound && (is_child || !word_at(heap, pool, PARENT)) ? (struct range){pool, end}
	                                                              : (struct range){0};
}

static void add_pool(struct apr *apr, uint64_t first_node, struct range record)
{
	struct heap *heap = apr->heap;
	const char *tag = read_pool_name(heap, word_at(heap, record.start, TAG));
	unsigned arena = heap_add_pool(heap, (struct memory_pool){.kind = "APR pool",
	                                                          .name = tag,
	                                                          .header = record,
	                                                          .parent = word_at(heap, record.start, PARENT)});
	uint64_t start = first_node, link = start;
	do {
		struct node node;
		if (!read_node(apr, start, &node) || !map_claim(&apr->seen, start)) {
			journal_problem(
				heap->journal, PROBLEM_BROKEN_LIST, link,
				"an APR pool's ring of nodes breaks at this link, or was caught in a change");
			break;
		}
		node.used.start = start == first_node ? record.end : node.used.start;
		add_bump_chunk(heap, arena, node.all, node.used);
		link = start;
		start = word_at(heap, start, NEXT);
	} while (start != first_node);
	uint64_t allocator = word_at(heap, record.start, ALLOCATOR);
	if (map_claim(&apr->seen, allocator))
		vector_push(&apr->allocators, allocator);
}

// The words before an allocator's lists differ between versions, but none of them points at a node.
static void add_free_nodes(struct apr *apr)
{
	struct heap *heap = apr->heap;
	unsigned arena = heap_add_arena(heap, (struct arena){.name = "free nodes"});
	vector_each(allocator, &apr->allocators) {
		for (unsigned i = 0; i < ALLOCATOR_WORDS; i++) {
			struct node node;
			for (uint64_t start = word_at(heap, *allocator, i);
			     read_node(apr, start, &node) && map_claim(&apr->seen, start);
			     start = word_at(heap, start, NEXT)) {
				heap_add_space(heap, arena, start, node.all.end);
				heap_add_free(heap, start, node.all.end - start, 1);
			}
		}
	}
}

static void try_node(struct apr *apr, uint64_t start)
{
	struct range record = find_record(apr, start);
	if (record.end && !map_get(&apr->seen, start))
		add_pool(apr, start, record);
}

static bool walk(struct heap *heap)
{
	if (!has_library(heap, "libapr-", "apr_pool_create_ex"))
		return false;
	uint64_t word = heap->snapshot->word_size;
	struct apr apr = {.heap = heap, .word = word, .node_header_size = 4 * word + 8};
	range_vector blocks = {0};
	find_outer_blocks(heap, SMALLEST_NODE, &blocks);
	vector_each(block, &blocks)
		try_node(&apr, block->start);
	u64_vector pages = {0};
	find_aligned_addresses(heap->snapshot, PAGE, &pages);
	vector_each(page, &pages)
		if (!is_in_space(heap, 0, *page))
			try_node(&apr, *page);
	if (heap->arenas.count)
		add_free_nodes(&apr);
	vector_free(&blocks);
	vector_free(&pages);
	vector_free(&apr.allocators);
	map_free(&apr.seen);
	return heap->arenas.count;
}

// An allocator points at the pool that owns it. Through the one that it shares, a child would own its ancestors.
static void annotate(struct heap *heap, struct notes *notes)
{
	for (size_t i = 0; heap->pools && i < heap->pools->list.count; i++) {
		const struct memory_pool *pool = &heap->pools->list.items[i];
		uint64_t allocator = word_at(heap, pool->header.start, ALLOCATOR);
		uint32_t target = heaps_object_at(notes->heaps, allocator);
		if (pool->parent && pool->object != NO_OBJECT && target != NO_OBJECT &&
		    word_at(heap, pool->parent, ALLOCATOR) == allocator)
			notes_add_link(notes, pool->object, (uint64_t)ALLOCATOR * heap->snapshot->word_size, target,
			               LINK_BORROWED);
	}
}

const struct heap_walker apr_walker = {
	.name = "apr",
	.walk = walk,
	.annotate = annotate,
	.smallest_request = chunk_smallest_request,
};
