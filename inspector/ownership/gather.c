// The search's time goes into reading the pointers of nodes that lie all over. That part needs no order, so all
// threads share it, and the search itself then reads one list.
#include "ownership/gather.h"

enum { FAR_AHEAD = 48, NEAR_AHEAD = 24, FEW = 3 };

static void gather_part(const struct graph *graph, const uint32_t *nodes, uint32_t start, uint32_t end,
                        held_vector *ret)
{
	const uint32_t *first = graph->first;
	const struct pointer *pointers = graph->pointers.items;
	held_vector part = {.items = ret->items, .count = 0, .capacity = ret->capacity};
	for (uint32_t place = start; place < end; place++) {
		if (end - place > FAR_AHEAD) {
			const uint32_t *near = &first[nodes[place + NEAR_AHEAD]];
			uint32_t unless_none = -(uint32_t)(near[0] != near[1]);
			__builtin_prefetch(&first[nodes[place + FAR_AHEAD]]);
			__builtin_prefetch(&first[nodes[place + FAR_AHEAD] + 1]);
			__builtin_prefetch(&pointers[near[0] & unless_none]);
			__builtin_prefetch(&pointers[(near[0] + FEW - 1) & unless_none]);
		}
		uint32_t from = first[nodes[place]], count = first[nodes[place] + 1] - from;
		from &= -(uint32_t)(count != 0);
		vector_reserve(&part, part.count + count + FEW);
		// Copying a few too many costs less than a branch on how many there are, which cannot be predicted.
		struct held_pointer *into = part.items + part.count;
		if (count <= FEW && (size_t)from + FEW <= graph->pointers.count)
#pragma GCC unroll 3
			for (uint32_t i = 0; i < FEW; i++)
				into[i] = (struct held_pointer){.place = place, .pointer = pointers[from + i]};
		else
			for (uint32_t i = 0; i < count; i++)
				into[i] = (struct held_pointer){.place = place, .pointer = pointers[from + i]};
		part.count += count;
	}
	*ret = part;
}

size_t gather_pointers(const struct graph *graph, const uint32_t *nodes, uint32_t start, uint32_t count,
                       held_vector parts[GATHER_PARTS])
{
	size_t used = (count + PLACES_IN_PART - 1) / PLACES_IN_PART;
	if (used == 1) { // even a region of one thread costs a narrow search too much
		gather_part(graph, nodes, start, start + count, parts);
		return used;
	}
#pragma omp parallel for schedule(dynamic)
	for (size_t i = 0; i < used; i++)
		gather_part(graph, nodes, start + i * PLACES_IN_PART,
		            start + min_u64((i + 1) * PLACES_IN_PART, count), &parts[i]);
	return used;
}
