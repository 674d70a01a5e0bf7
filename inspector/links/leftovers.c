// Behind the data in an untyped buffer lies whatever the memory held before. One such word that happens to lead
// into a tree with ways back would win all of it, so these words lose against any other pointer.
#include "links/leftovers.h"

enum { DATA_WORDS = 8 };

/** Whether the block begins with a stretch of text or packed bytes, in which no word is a count or an address. */
static bool begins_with_data(const struct graph *graph, uint32_t object)
{
	if (graph->word_size != sizeof(uint64_t) || graph->pointers.items[graph->first[object]].slot < DATA_WORDS)
		return false;
	for (uint64_t offset = 0; offset < DATA_WORDS * sizeof(uint64_t); offset += sizeof(uint64_t)) {
		uint16_t top = graph_word(graph, object, offset) >> 48;
		if (!top || top == UINT16_MAX)
			return false;
	}
	return true;
}

void links_doubt_leftovers(struct typing *typing)
{
	const struct graph *graph = typing->graph;
#pragma omp parallel for if (graph->object_count >= FEWEST_FOR_THREADS)
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (typing_label(typing, object)->name || !graph_has_pointers(graph, object) ||
		    !begins_with_data(graph, object))
			continue;
		pointers_each(pointer, graph, object) {
			if (pointer->link == LINK_PLAIN && !pointer->is_precise) {
				pointer->link = LINK_BORROWED;
				pointer->yields = true;
			}
		}
	}
}
