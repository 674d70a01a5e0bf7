// The graph from the side of the targets: how many pointers lead to each, and which ones.
#pragma once

#include "scan/graph.h"

enum { HUB_POINTERS = 16, SELECTED_AT_ONCE = 1024 };

/** Bitmaps of objects. */
struct referrer_counts {
	uint64_t *has_several;
	uint64_t *is_hub; // it has HUB_POINTERS or more
};

/** Counts the pointers whose link is no weaker than that. The caller frees both bitmaps. */
struct referrer_counts referrers_count(const struct graph *graph, enum link_kind weakest);

/** Takes some from the front of *rest, which are indexes of pointers, and gives those that lead into the bitmap. */
size_t referrers_select(const struct graph *graph, const uint64_t *targets, struct range *rest,
                        uint32_t ret[SELECTED_AT_ONCE]);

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
