#include "pools/settle.h"

#include "heap/late.h"
#include "scan/referrers.h"

enum { LONGEST_WAY_TO_HEADER = 256 };

static bool lead_to_header(const struct graph *graph, struct pointer *pointer, uint32_t header)
{
	if (pointer->is_precise ||
	    heaps_pool_of(graph->heaps, pointer->target) != heaps_pool_of(graph->heaps, header))
		return false;
	*pointer = (struct pointer){.target = header, .slot = pointer->slot, .link = LINK_OWNING, .is_start = true};
	return true;
}

// Only a pointer into the arena may be turned, as the arena keeps its old target alive. A record may lie between.
static void point_at_header(struct graph *graph, uint32_t holder, uint64_t anchor, uint32_t header)
{
	struct pointer *pointer = graph_pointer_at(graph, holder, anchor - graph_start(graph, holder));
	if (!pointer || header == NO_OBJECT || holder == header || !heaps_pool_of(graph->heaps, header) ||
	    lead_to_header(graph, pointer, header))
		return;
	pointers_each(further, graph, pointer->target)
		if (lead_to_header(graph, further, header))
			return;
}

struct root_range {
	uint64_t start, end;
	uint32_t node;
};

// The holder's pointer leads to some chunk. In the graph it leads to the object that stands for them all.
static void attach_arenas(struct graph *graph)
{
	const struct heaps *heaps = graph->heaps;
	VECTOR(struct root_range) roots = {0};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		if (root->address && root->rank != RANK_RAW)
			vector_push(&roots, (struct root_range){.start = root->address,
			                                        .end = root->address + root->size,
			                                        .node = node});
	}
	ranges_make_disjoint(&roots);
	vector_each(arena, &heaps->late->arenas) {
		const struct root_range *root = ranges_find(&roots, arena->anchor);
		uint32_t holder = root ? root->node : heaps_object_at(heaps, arena->anchor);
		if (holder != NO_NODE)
			point_at_header(graph, holder, arena->anchor, heaps_object_at(heaps, arena->header));
	}
	vector_free(&roots);
}

// In a pool that is itself lost, the words still tell what was lost with it.
static void mark_stale(const struct referrals *referrals, struct graph *graph)
{
	bitmap_each(object, referrals->is_pooled, graph->object_count) {
		if (referrals->referrers[object] != NO_NODE || !heaps_is_in_chunk(graph->heaps, object))
			continue;
		const struct memory_pool *pool = heaps_pool_of(graph->heaps, object);
		if (!pool || pool->object == NO_OBJECT ||
		    (!pool->parent && referrals->referrers[pool->object] == NO_NODE))
			continue;
		pointers_each(pointer, graph, object)
			if (!pointer->is_precise)
				pointer->link = LINK_STALE;
	}
}

// Else a variable that points at a child would own the parent, with all its other children.
static void mark_ways_up(struct graph *graph, const struct pool_set *pools)
{
	vector_each(pool, &pools->list) {
		uint32_t parent = pool->parent ? heaps_object_at(graph->heaps, pool->parent) : NO_OBJECT;
		if (parent == NO_OBJECT || pool->object == NO_OBJECT)
			continue;
		pointers_each(pointer, graph, pool->object) {
			if (pointer->target == parent && pointer->link == LINK_PLAIN) {
				pointer->link = LINK_BORROWED;
				pointer->yields = true;
			}
		}
	}
}

static bool has_pools(const struct heaps *heaps)
{
	vector_each(heap, &heaps->list)
		if ((*heap)->pools)
			return true;
	return false;
}

/** Whether the way to the pool's header leads through one of its own blocks. */
static bool holds_itself(const struct referrals *referrals, const struct graph *graph,
                         const struct memory_pool *pool)
{
	uint32_t node = pool->object;
	for (unsigned step = 0; step < LONGEST_WAY_TO_HEADER; step++) {
		node = referrals->referrers[node];
		if (node >= graph->object_count)
			return false;
		if (heaps_pool_of(graph->heaps, node) == pool)
			return true;
	}
	return false;
}

/** The references are in the order of their holders, and each has its holder's last slot. */
static void add_pointers(struct graph *graph, const reference_vector *added)
{
	vector_reserve(&graph->pointers, graph->pointers.count + added->count);
	graph->pointers.count += added->count;
	struct pointer *pointers = graph->pointers.items;
	size_t left = added->count;
	for (uint32_t node = graph->node_count; left; node--) { // from the back, each list moves up in place
		uint32_t start = graph->first[node - 1], end = graph->first[node];
		graph->first[node] += left;
		if (added->items[left - 1].holder == node - 1) {
			left--;
			pointers[end + left] = (struct pointer){.target = added->items[left].target,
			                                        .slot = LAST_SLOT,
			                                        .link = added->items[left].link,
			                                        .is_start = true,
			                                        .is_precise = true};
		}
		memmove(pointers + start + left, pointers + start, (end - start) * sizeof *pointers);
	}
}

// A struct is often made in its own pool. The search for owners would give most blocks to whatever points at them
// before it came to the header. So each block by which the program enters such a pool leads straight there.
//
// An arena that we inferred may have no holder, or be none. While the program reaches into it, its chunks are no
// leak, so there the entrances lead to the header too, but do not own it.
static void link_entrances(const struct referrals *referrals, struct graph *graph)
{
	AUTO_MAP links = {0}; // by pool, each one more than its kind
	vector_each(heap, &graph->heaps->list) {
		for (size_t i = 0; (*heap)->pools && i < (*heap)->pools->list.count; i++) {
			const struct memory_pool *pool = &(*heap)->pools->list.items[i];
			if (pool->parent || pool->object == NO_OBJECT)
				continue;
			if (holds_itself(referrals, graph, pool))
				map_put(&links, (uintptr_t)pool, LINK_OWNING + 1);
			else if ((*heap)->walker == &late_arena_walker &&
			         referrals->referrers[pool->object] == NO_NODE)
				map_put(&links, (uintptr_t)pool, LINK_BORROWED + 1);
		}
	}
	reference_vector added = {0};
	for (uint32_t object = 0; links.count && object < graph->object_count; object++) {
		uint32_t referrer = referrals->referrers[object];
		const struct memory_pool *pool = referrer == NO_NODE ? NULL : heaps_pool_of(graph->heaps, object);
		if (pool && pool->object != object && map_get(&links, (uintptr_t)pool) &&
		    (graph_root(graph, referrer) || heaps_pool_of(graph->heaps, referrer) != pool))
			vector_push(&added, (struct reference){.holder = object,
			                                       .target = pool->object,
			                                       .link = map_get(&links, (uintptr_t)pool) - 1});
	}
	add_pointers(graph, &added);
	vector_free(&added);
}

void pools_settle(struct typing *typing, struct referrals *ret)
{
	struct graph *graph = typing->graph;
	if (!has_pools(graph->heaps))
		return;
	if (graph->heaps->late)
		attach_arenas(graph);
	referrals_find(ret, typing);
	mark_stale(ret, graph);
	link_entrances(ret, graph);
	referrers_mark(graph);
	vector_each(heap, &graph->heaps->list)
		if ((*heap)->pools)
			mark_ways_up(graph, (*heap)->pools);
}
