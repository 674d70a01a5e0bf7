// Who keeps each object alive: reachability, shortest paths, dominators and retained sizes.
//
// An object is charged to one root, that of the search's path to it, unless collections of several roots count it
// equally. Dominators are those of the pointers that have the best claims.
//
// All is stored by place: a node's turn in a breadth-first search from the roots. Place 0 is the origin, which
// holds all roots and all entries to unreachable memory. A node's holder and its dominator have earlier places, so
// one pass forwards or backwards visits the tree in order.
#pragma once

#include "base/sizes.h"
#include "scan/graph.h"

enum state { STATE_REACHABLE, STATE_GARBAGE, STATE_LEAKED, STATE_UNKNOWN };

/** The order in which the search trusts pointers. */
enum grade { GRADE_BEST, GRADE_YIELDING, GRADE_BORROWED, GRADE_STALE, GRADE_COUNT };

static inline enum grade pointer_grade(struct pointer pointer)
{
	return link_is_weak(pointer.link) ? GRADE_BORROWED + (pointer.link - LINK_BORROWED) : pointer.yields;
}

/** An object that no single root dominates, with the first roots in name order that reach it. */
struct shared_object {
	uint32_t place;
	uint32_t roots[3]; // their nodes; NO_NODE where there are fewer
};

/** A pointer that leads back to the entry of unreachable memory from which its holder was reached. */
struct cycle {
	uint32_t entry, holder; // places
};

struct ownership {
	const struct graph *graph;
	uint32_t count;                      // of places: one more than the graph has nodes
	uint32_t garbage_start, leaks_start; // the reachable come first

	uint32_t *nodes;
	uint32_t *dominators;  // 0 for a root, an entry or a shared object
	struct sizes retained; // use ownership_retained()

	/** The places that several pointers lead to. Any other's holder is its dominator. Use ownership_holder().
	 */
	struct {
		uint64_t *places; // a bitmap; NULL until the dominators are known
		uint32_t *ranks;
		u32_vector holders; // by rank
	} joined;

	VECTOR(struct shared_object) shared;
	VECTOR(struct cycle) cycles; // by entry, at most one each

	uint32_t *places; // by node; use ownership_place()
};

/**
 * `may_be_shared` is the bitmap that links_decide() gives. `ignored` is one of the roots that are taken to hold
 * nothing, or NULL. The caller owns the result.
 */
struct ownership *ownership_decide(const struct graph *graph, const uint64_t *may_be_shared,
                                   const uint64_t *ignored);
void ownership_destroy(struct ownership *ownership);

/** The first call makes a table. */
uint32_t ownership_place(struct ownership *ownership, uint32_t node);

/** The pointer from one node to another that the search would take; NULL if there is none. */
const struct pointer *ownership_pointer(const struct graph *graph, uint32_t holder, uint32_t target);

/** Finds each place's pointer from its holder, quickly if places are asked for in order. Begin with {ownership}. */
struct pointer_finder {
	const struct ownership *ownership;
	uint32_t holder; // a place
	const struct pointer *next;
};

/** NULL for a root or an entry. */
const struct pointer *pointer_finder_get(struct pointer_finder *finder, uint32_t place);

enum state ownership_state(const struct ownership *ownership, uint32_t place);
const char *state_name(enum state state);

/** The place from which the search came; 0 for a root or an entry. */
static inline uint32_t ownership_holder(const struct ownership *ownership, uint32_t place)
{
	if (!ownership->joined.places || !bitmap_get(ownership->joined.places, place))
		return ownership->dominators[place];
	return ownership->joined.holders
	        .items[bitmap_rank(ownership->joined.places, ownership->joined.ranks, place)];
}

static inline uint64_t ownership_retained(const struct ownership *ownership, uint32_t place)
{
	return sizes_get(&ownership->retained, place);
}

static inline bool ownership_is_object(const struct ownership *ownership, uint32_t place)
{
	return ownership->nodes[place] < ownership->graph->object_count;
}

static inline uint64_t ownership_size(const struct ownership *ownership, uint32_t place)
{
	return ownership_is_object(ownership, place)
	               ? block_size(ownership->graph->objects, ownership->nodes[place])
	               : 0;
}

/** A place of unreachable memory that nothing holds, unless it is part of a cycle. */
static inline bool ownership_is_entry(const struct ownership *ownership, uint32_t place)
{
	return place >= ownership->garbage_start && !ownership_holder(ownership, place);
}
