// Immediate dominators of a directed graph.
#pragma once

#include "base/vector.h"

struct edge {
	uint32_t from, to;
};

typedef VECTOR(struct edge) edge_vector;

/** For each node, its neighbours at one end of the edges: those from first[node] up to first[node + 1]. */
struct adjacency {
	uint32_t *first, *nodes;
};

struct adjacency adjacency_of_successors(uint32_t node_count, const edge_vector *edges);
void adjacency_free(struct adjacency *adjacency);

/**
 * Node 0 is the entry, and reaches all others. Gives the immediate dominator of each node, and 0 for the entry;
 * the caller frees it.
 */
uint32_t *dominators_find(uint32_t node_count, const struct adjacency *successors);
