// Each structure nominates a pile, from the leaves up. A struct only gathers unrelated things, so it nominates the
// largest of its members' piles, or itself if they are all small. A collection is one thing, with its table, nodes
// and keys, and nominates itself, unless most of its bytes are in inner collections that are the better
// explanation: those of a few entries that each hold very many, or that of a single entry among many.
#include "structures/piles.h"

enum {
	SMALLEST_MEMBER = 5, // a member's pile stands for a struct if it is one part in so many of it
	SMALLEST_INNER = 3,  // likewise for what lies in the entries of a collection
	STEEP_FAN_OUT = 20,  // inner entries for each outer one
	FEW_ENTRIES = 64,    // so few are a fixed population, such as workers or shards
	SOME_ENTRIES = 1000, // up to this they may be one, or may be what has grown
	MOST_PERCENT = 70,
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

// The head of a list that leads back to a structure further up retains more than the field has, and shows nothing.
bool field_is_lopsided(const struct structures *structures, uint32_t id)
{
	const struct structure *field = structure_at(structures, id);
	uint64_t most = ownership_retained(structures->ownership, field->largest);
	return most > field->bytes / 2 && most <= field->bytes + field->bytes / 8;
}

static bool is_table(const struct structures *structures, uint32_t part)
{
	if (!structure_at(structures, part)->is_array)
		return false;
	structure_children_each(field, structures, part)
		if (structure_at(structures, *field)->direct >= MANY)
			return true;
	return false;
}

static bool is_collection(const struct weights *weights, uint32_t id)
{
	const struct structure *field = structure_at(weights->structures, id);
	return field->kind == STRUCTURE_FIELD &&
	       (field->count >= MANY || is_table(weights->structures, weights_heaviest_child(weights, id)));
}

static bool outweighs_entries(uint64_t outer_count, uint64_t inner_count, uint64_t outer_bytes,
                              uint64_t inner_bytes)
{
	return inner_count >= STEEP_FAN_OUT * outer_count &&
	       (outer_count < FEW_ENTRIES ||
	        (outer_count < SOME_ENTRIES && inner_bytes >= outer_bytes / 100 * MOST_PERCENT));
}

/** The field under a collection that explains its bytes better than it does; 0 if there is none. */
static uint32_t find_inner(const struct weights *weights, uint32_t collection)
{
	const struct structures *structures = weights->structures;
	uint64_t whole = weights->bytes[collection];
	for (uint32_t outer = collection;;) {
		uint32_t part = weights_heaviest_child(weights, outer), id = weights_heaviest_child(weights, part);
		if (!id || weights->bytes[id] < whole / SMALLEST_INNER)
			return 0;
		const struct structure *holder = structure_at(structures, part),
				       *field = structure_at(structures, id);
		// The elements of an array are no objects, so they are counted by what they point at.
		uint64_t entries = holder->is_array ? max_u64(holder->count, field->direct) : holder->count;
		if (entries >= MANY && field_is_lopsided(structures, id))
			return id;
		if (outweighs_entries(entries, field->count, whole, weights->bytes[id]))
			return id;
		if (holder->is_array && outer != collection &&
		    outweighs_entries(holder->count, field->direct, whole, weights->bytes[outer]))
			return outer;
		outer = id;
	}
}

static uint32_t nominate(const struct weights *weights, const uint32_t *piles, uint32_t id)
{
	if (is_collection(weights, id)) {
		uint32_t inner = find_inner(weights, id);
		return inner && piles[inner] ? piles[inner] : id;
	}
	const struct structure *own = structure_at(weights->structures, id);
	uint32_t best = 0;
	structure_children_each(child, weights->structures, id)
		if (piles[*child] && (!best || weights->bytes[piles[*child]] > weights->bytes[best]))
			best = piles[*child];
	if (!id)
		return best;
	if (!best || weights->bytes[best] < max_u64(weights->shallow[id], weights->bytes[id] / SMALLEST_MEMBER))
		return id;
	return own->kind == STRUCTURE_FIELD && weights->bytes[best] == weights->bytes[id] &&
	                       structure_at(weights->structures, best)->parent == id
	               ? id
	               : best;
}

uint32_t piles_largest(const struct weights *weights, uint64_t least)
{
	size_t count = weights->structures->list.count;
	AUTO_FREE uint32_t *piles = NEW_ARRAY(uint32_t, count);
	while (count--)
		if (weights->bytes[count] >= max_u64(least, 1))
			piles[count] = nominate(weights, piles, count);
	return piles[0];
}
