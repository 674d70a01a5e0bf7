// Dominators that can be read off a spanning tree, which leaves less for the general algorithm.
#pragma once

#include "ownership/dominators.h"

/**
 * The graph is a tree, in which each node's parent has a lower number, and other edges. Gives the edges of a graph
 * that has the same dominators, and often far fewer edges. The caller frees them.
 */
edge_vector shortcuts_take(uint32_t node_count, const uint32_t *parents, const edge_vector *others);
