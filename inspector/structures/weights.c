#include "structures/weights.h"

enum {
	LARGE_BLOCK = 64 << 10,
	LEAST_UNTOUCHED = 8, // one part in so many; less is not worth a figure that differs from that of `tree`
};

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
	free(weights->untouched);
	free(weights->dropped);
}

// A collector paces itself by its objects' whole sizes, so there untouched pages let as much garbage gather.
void weights_drop_untouched(struct weights *weights)
{
	const struct structures *structures = weights->structures;
	const struct ownership *ownership = structures->ownership;
	const struct graph *graph = ownership->graph;
	const struct residency *residency = &graph->heaps->snapshot->residency;
	uint64_t *untouched = weights->untouched = NEW_ARRAY(uint64_t, structures->list.count);
	for (uint32_t place = 1; residency->known && place < ownership->count; place++) {
		if (ownership_retained(ownership, place) < LARGE_BLOCK ||
		    ownership_size(ownership, place) < LARGE_BLOCK ||
		    heaps_is_mapping(graph->heaps, ownership->nodes[place]) ||
		    heaps_heap_of(graph->heaps, ownership->nodes[place])->walker->is_collected)
			continue;
		uint64_t start = graph_start(graph, ownership->nodes[place]),
			 end = start + min_u64(ownership_size(ownership, place),
		                               graph_span(graph, ownership->nodes[place]));
		uint64_t touched = ranges_overlap(&residency->resident, start, end) +
		                   ranges_overlap(&residency->swapped, start, end);
		untouched[structures->of_place[place]] += end - start - min_u64(touched, end - start);
	}
	for (size_t id = 1; id < structures->list.count; id++) {
		bool is_telling = weights->shallow[id] && untouched[id] > weights->shallow[id] / LEAST_UNTOUCHED;
		untouched[id] = is_telling ? min_u64(untouched[id], weights->shallow[id] - 1) : 0;
		weights->shallow[id] -= untouched[id];
	}
	for (size_t id = structures->list.count; --id;)
		untouched[structure_at(structures, id)->parent] += untouched[id];
	weights_sum(weights);
}

void weights_drop_objects(struct weights *weights, const uint64_t *places)
{
	const struct structures *structures = weights->structures;
	weights->dropped = NEW_ARRAY(uint64_t, structures->list.count);
	bitmap_each(place, places, structures->ownership->garbage_start) {
		uint32_t part = structures->of_place[place];
		weights->shallow[part] -=
			min_u64(weights->shallow[part], ownership_size(structures->ownership, place));
		weights->dropped[part]++;
	}
	weights_sum(weights);
}

uint64_t weights_share(const struct weights *weights, uint32_t id, uint64_t count)
{
	const struct structure *part = structure_at(weights->structures, id);
	if (weights->dropped)
		return share_of(count, part->count - weights->dropped[id], part->count);
	return weights->untouched ? count : share_of(count, weights->shallow[id], part->shallow);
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
