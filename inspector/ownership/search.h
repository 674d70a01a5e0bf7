// The ranked search, which gives every node its place.
#pragma once

#include "ownership/dominators.h"
#include "ownership/ownership.h"

/**
 * Fills in the nodes, their holders as their dominators, and where each state starts. Appends, as pairs of places,
 * the pointers that count for ownership and that the search did not need.
 */
void ownership_search(struct ownership *ownership, const uint64_t *ignored, edge_vector *extra);
