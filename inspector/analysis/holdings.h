// The top of the dominator tree, as people read it: one holding for each root, for each set of roots that hold
// something together, and for each state of unreachable memory. Every object is in exactly one.
#pragma once

#include "links/grouping.h"
#include "ownership/ownership.h"

struct holding {
	struct root root; // the first of its name and thread; else only the name and the kind are set
	uint32_t node;    // that root's; else NO_NODE
	enum state state;
};

struct holdings {
	struct ownership *ownership;
	const struct object_groups *grouping;
	VECTOR(struct holding) list;
	uint32_t *of_root;                // by root
	struct map of_shared;             // by place, each one more than its index
	uint32_t garbage, leaks, unknown; // indexes
	struct pool pool;
};

void holdings_find(struct holdings *holdings, struct ownership *ownership, const struct object_groups *grouping);
void holdings_free(struct holdings *holdings);

/** The holding of a place that nothing dominates. */
uint32_t holding_of_top(const struct holdings *holdings, uint32_t place);

/** The holding of every place; the caller frees it. */
uint32_t *holdings_by_place(const struct holdings *holdings);

struct total {
	uint64_t count, bytes;
};

/** What each holding retains of the places in the bitmap, or of all if it is NULL; the caller frees it. */
struct total *holdings_totals(const struct holdings *holdings, const uint64_t *selected);
