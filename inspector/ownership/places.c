// What is known of a single place: its node, its pointer from its holder, and its state.
#include "ownership/ownership.h"

uint32_t ownership_place(struct ownership *ownership, uint32_t node)
{
	if (!ownership->places) {
		ownership->places = NEW_ARRAY(uint32_t, ownership->count);
		for (uint32_t place = 1; place < ownership->count; place++)
			ownership->places[ownership->nodes[place]] = place;
	}
	return ownership->places[node];
}

const struct pointer *ownership_pointer(const struct graph *graph, uint32_t holder, uint32_t target)
{
	const struct pointer *best = NULL;
	pointers_each(pointer, graph, holder) {
		if (pointer->target == target && (!best || pointer_grade(*pointer) < pointer_grade(*best)))
			best = pointer;
		if (best && pointer_grade(*best) == GRADE_BEST)
			break;
	}
	return best;
}

// The search placed a holder's targets grade by grade, in the order of its pointers. So the next one usually lies
// ahead, and has the same grade.
const struct pointer *pointer_finder_get(struct pointer_finder *finder, uint32_t place)
{
	const struct ownership *ownership = finder->ownership;
	const struct graph *graph = ownership->graph;
	uint32_t holder = ownership_holder(ownership, place), target = ownership->nodes[place];
	if (!holder)
		return NULL;
	const struct pointer *end = graph->pointers.items + graph->first[ownership->nodes[holder] + 1];
	for (const struct pointer *pointer = holder == finder->holder ? finder->next : end; pointer < end;
	     pointer++)
		if (pointer->target == target && pointer_grade(*pointer) == pointer_grade(*finder->next))
			return finder->next = pointer;
	finder->holder = holder;
	return finder->next = ownership_pointer(graph, ownership->nodes[holder], target);
}

enum state ownership_state(const struct ownership *ownership, uint32_t place)
{
	if (place < ownership->garbage_start)
		return STATE_REACHABLE;
	if (graph_may_be_held(ownership->graph, ownership->nodes[place]))
		return STATE_UNKNOWN;
	return place < ownership->leaks_start ? STATE_GARBAGE : STATE_LEAKED;
}

const char *state_name(enum state state)
{
	static const char *const names[] = {"reachable", "garbage", "leaked", "unknown"};
	return names[state];
}
