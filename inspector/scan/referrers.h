// The graph from the side of the targets: how many pointers lead to each, and which ones.
#pragma once

#include "scan/graph.h"

enum { HUB_POINTERS = 16 };

/** Sets graph->has_several_pointers, counting stale ones too. Call it again after adding or turning one. */
void referrers_mark(struct graph *graph);

/** A bitmap of the pointers that lead to one of the objects, and are not stale. The caller frees it. */
uint64_t *referrers_select(const struct graph *graph, const uint64_t *targets);

/** Bitmaps, in which stale pointers do not count. */
struct referrer_counts {
	uint64_t *has_several; // the objects with several pointers to them
	uint64_t *is_hub;      // those with HUB_POINTERS or more
	uint64_t *has_rivals;  // the pointers to objects in graph->has_several_pointers
};

struct referrer_counts referrers_count(const struct graph *graph);
void referrer_counts_free(struct referrer_counts *counts);

/** The node that has the pointer with that index. It is `from` or a later one, and is found sooner if it is near.
 */
static inline uint32_t graph_holder_of(const struct graph *graph, uint32_t index, uint32_t from)
{
	uint64_t step = 1;
	for (; from + step < graph->node_count && graph->first[from + step] <= index; step *= 2)
		from += step;
	while (step /= 2)
		from += from + step < graph->node_count && graph->first[from + step] <= index ? step : 0;
	return from;
}
