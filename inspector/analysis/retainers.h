// The top of the dominator tree, as people read it. A retainer is a row of the view `roots`: one root, or a set of
// roots that hold something together. Each state of unreachable memory has one too, so every object is under
// exactly one.
#pragma once

#include "links/grouping.h"
#include "ownership/ownership.h"

struct retainer {
	struct root root; // the first of its name and thread; else only the name and the kind are set
	uint32_t node;    // that root's; else NO_NODE
	enum state state;
};

struct retainers {
	struct ownership *ownership;
	const struct object_groups *grouping;
	VECTOR(struct retainer) list;
	uint32_t *of_root;                // by root
	struct map of_shared;             // by place, each one more than its index
	uint32_t garbage, leaks, unknown; // indexes
	struct pool pool;
};

void retainers_find(struct retainers *retainers, struct ownership *ownership, const struct object_groups *grouping);
void retainers_free(struct retainers *retainers);

/** The retainer of a place that nothing dominates. */
uint32_t retainer_of_top(const struct retainers *retainers, uint32_t place);

/** The retainer of every place; the caller frees it. */
uint32_t *retainers_by_place(const struct retainers *retainers);

struct total {
	uint64_t count, bytes;
};

/** What each retainer retains of the places in the bitmap, or of all if it is NULL; the caller frees it. */
struct total *retainers_totals(const struct retainers *retainers, const uint64_t *selected);
