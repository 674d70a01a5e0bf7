// Fetching the pointers of many nodes at once.
#pragma once

#include "scan/graph.h"

enum { MOST_GATHERED = 256 };

/** A node, and a number by which the caller knows it. */
struct tagged_node {
	uint32_t node, tag;
};

struct held_pointer {
	uint32_t tag; // of its holder
	struct pointer pointer;
};

typedef VECTOR(struct held_pointer) held_vector;

/** Appends in order the pointers of up to MOST_GATHERED nodes. It is quickest if each has some. */
void gather_pointers(const struct graph *graph, const struct tagged_node *nodes, size_t count, held_vector *ret);
