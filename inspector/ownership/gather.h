// Fetching the pointers of many places at once.
#pragma once

#include "scan/graph.h"

enum {
	GATHER_PARTS = 32,
	PLACES_IN_PART = 4096,
	FEWEST_GATHERED = 32,
	MOST_GATHERED = GATHER_PARTS * PLACES_IN_PART
};

struct held_pointer {
	uint32_t place;
	struct pointer pointer;
};

typedef VECTOR(struct held_pointer) held_vector;

/** Lists in order the pointers of `count` places, from `start` on. Returns how many of the parts it has refilled.
 */
size_t gather_pointers(const struct graph *graph, const uint32_t *nodes, uint32_t start, uint32_t count,
                       held_vector parts[GATHER_PARTS]);
