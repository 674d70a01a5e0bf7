// The nodes lie all over. Short loops without a branch let the processor wait for many of them at once.
#include "scan/gather.h"

enum { LOOK_AHEAD = 16, FEW = 3 };

void gather_pointers(const struct graph *graph, const struct tagged_node *nodes, size_t count, held_vector *ret)
{
	const struct pointer *pointers = graph->pointers.items;
	struct {
		uint32_t start, end;
	} own[MOST_GATHERED];
	size_t total = 0, all = graph->pointers.count;
	for (size_t i = 0; i < count; i++) {
		own[i].start = graph->first[nodes[i].node];
		own[i].end = graph->first[nodes[i].node + 1];
		total += own[i].end - own[i].start;
	}
	struct held_pointer *into = vector_reserve(ret, ret->count + total + FEW) + ret->count;
	ret->count += total;
	for (size_t i = 0; i < count; i++) {
		if (count - i > LOOK_AHEAD) {
			__builtin_prefetch(&pointers[own[i + LOOK_AHEAD].start]);
			__builtin_prefetch(&pointers[own[i + LOOK_AHEAD].end] - 1);
		}
		size_t from = own[i].start, length = own[i].end - from;
		// Copying a few too many costs less than a branch on how many there are, which cannot be predicted.
		if (length <= FEW && from + FEW <= all)
#pragma GCC unroll 3
			for (size_t k = 0; k < FEW; k++)
				into[k] = (struct held_pointer){.tag = nodes[i].tag, .pointer = pointers[from + k]};
		else
			for (size_t k = 0; k < length; k++)
				into[k] = (struct held_pointer){.tag = nodes[i].tag, .pointer = pointers[from + k]};
		into += length;
	}
}
