// Questions about single places.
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
	const struct pointer *doubtful = NULL;
	pointers_each(pointer, graph, holder) {
		if (pointer->target == target && !link_is_weak(pointer->link))
			return pointer;
		if (pointer->target == target && !doubtful)
			doubtful = pointer;
	}
	return doubtful;
}

// The search placed a holder's targets in the order of its firm pointers, and then of its doubtful ones. So the
// next one usually lies ahead, and has the same grade.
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
		if (pointer->target == target && link_is_weak(pointer->link) == link_is_weak(finder->next->link))
			return finder->next = pointer;
	finder->holder = holder;
	return finder->next = ownership_pointer(graph, ownership->nodes[holder], target);
}

enum state ownership_state(const struct ownership *ownership, uint32_t place)
{
	if (place < ownership->garbage_start)
		return STATE_REACHABLE;
	if (ownership->graph->heaps->snapshot->lost.count)
		return STATE_UNKNOWN;
	return place < ownership->leaks_start ? STATE_GARBAGE : STATE_LEAKED;
}

const char *state_name(enum state state)
{
	static const char *const names[] = {"reachable", "garbage", "leaked", "unknown"};
	return names[state];
}
