// Few programs clear the link of a node that they pop. While a worker is busy with that node, it looks like the
// first of the list, and the queue's own head like a cursor. The suspects are the list nodes that locals point at.
// One is cleared if anything but a stack or another suspect points at it too, and so are those that follow it.
#include "links/popped.h"

/** The next node, if the object is in a list and other pointers lead there too; else NO_OBJECT. */
static uint32_t contested_successor(const struct survey *survey, uint32_t object)
{
	struct holder_fields holder = survey_holder(survey, object);
	uint32_t successor = NO_OBJECT;
	pointers_each(pointer, survey->graph, object) {
		const struct field_use *use = survey_use(survey, &holder, *pointer);
		if (!use || (use->role != ROLE_CHAIN && use->role != ROLE_FORWARD))
			continue;
		if (successor != NO_OBJECT) // a tree
			return NO_OBJECT;
		successor = pointer->target;
	}
	return successor != NO_OBJECT && bitmap_get(survey->counts.has_several, successor) ? successor : NO_OBJECT;
}

static uint64_t *find_suspects(const struct survey *survey)
{
	enum { MOST_NODE_POINTERS = 256 };
	const struct graph *graph = survey->graph;
	uint64_t *suspects = NULL;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		if (graph_root(graph, node)->kind != ROOT_STACK)
			continue;
		pointers_each(pointer, graph, node) {
			uint32_t target = pointer->target;
			if (graph->first[target + 1] - graph->first[target] > MOST_NODE_POINTERS ||
			    contested_successor(survey, target) == NO_OBJECT)
				continue;
			suspects = suspects ? suspects : bitmap_new(graph->object_count);
			bitmap_set(suspects, target);
		}
	}
	return suspects;
}

uint64_t *popped_find(const struct survey *survey)
{
	const struct graph *graph = survey->graph;
	uint64_t *popped = find_suspects(survey);
	if (!popped)
		return NULL;
	AUTO_FREE uint64_t *referrers = referrers_select(graph, popped);
	uint32_t holder = 0;
	bitmap_each(index, referrers, graph->pointers.count) {
		holder = graph_holder_of(graph, index, holder);
		const struct root *root = graph_root(graph, holder);
		if (root ? root->kind == ROOT_STACK || root->rank == RANK_RAW : bitmap_get(popped, holder))
			continue;
		for (uint32_t node = graph->pointers.items[index].target; bitmap_get(popped, node);
		     node = contested_successor(survey, node))
			bitmap_clear(popped, node);
	}
	return popped;
}
