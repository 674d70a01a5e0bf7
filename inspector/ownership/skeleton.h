// The small part of the graph on which dominators differ from holders.
#pragma once

#include "ownership/dominators.h"
#include "ownership/ownership.h"

/**
 * Its members are numbered in the order of their places. The first is the origin, which leads to roots and entries.
 */
struct skeleton {
	uint32_t count;
	uint32_t *places;
	uint32_t *parents;   // on the search's paths
	edge_vector others;  // the pointers that it did not need
	uint64_t *is_joined; // a bitmap of the members that more than one pointer leads to
};

/** Takes over the pointers that the search did not need, as pairs of places. */
struct skeleton skeleton_build(const struct ownership *ownership, edge_vector *extra);
void skeleton_free(struct skeleton *skeleton);

/** The immediate dominator of each member; the caller frees it. */
uint32_t *skeleton_dominators(const struct skeleton *skeleton);
