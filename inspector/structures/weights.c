#include "structures/weights.h"

static struct weights weigh_states(const struct structures *structures, unsigned states)
{
	struct weights weights = {.structures = structures,
	                          .shallow = NEW_ARRAY(uint64_t, structures->list.count),
	                          .bytes = NEW_ARRAY(uint64_t, structures->list.count)};
	for (size_t id = 0; id < structures->list.count; id++) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind == STRUCTURE_PART && states >> part->state & 1)
			weights.shallow[id] = part->shallow;
	}
	weights_sum(&weights);
	return weights;
}

struct weights weights_of_live(const struct structures *structures)
{
	return weigh_states(structures, 1 << STATE_REACHABLE | 1 << STATE_UNKNOWN);
}

struct weights weights_of_state(const struct structures *structures, enum state state)
{
	return weigh_states(structures, 1 << state);
}

void weights_free(struct weights *weights)
{
	free(weights->shallow);
	free(weights->bytes);
}

void weights_sum(struct weights *weights)
{
	size_t count = weights->structures->list.count;
	memcpy(weights->bytes, weights->shallow, count * sizeof *weights->bytes);
	while (--count)
		weights->bytes[structure_at(weights->structures, count)->parent] += weights->bytes[count];
}

uint64_t weights_take(struct weights *weights, uint32_t id)
{
	const struct structures *structures = weights->structures;
	uint64_t taken = weights->bytes[id];
	for (uint32_t above = id; above;) {
		above = structure_at(structures, above)->parent;
		weights->bytes[above] -= taken;
	}
	u32_vector stack = {0};
	for (vector_push(&stack, id); stack.count;) {
		uint32_t next = vector_pop(&stack);
		weights->shallow[next] = weights->bytes[next] = 0;
		structure_children_each(child, structures, next)
			vector_push(&stack, *child);
	}
	vector_free(&stack);
	return taken;
}

uint32_t weights_heaviest_child(const struct weights *weights, uint32_t id)
{
	uint32_t heaviest = 0;
	structure_children_each(child, weights->structures, id)
		if (weights->bytes[*child] > (heaviest ? weights->bytes[heaviest] : 0))
			heaviest = *child;
	return heaviest;
}
