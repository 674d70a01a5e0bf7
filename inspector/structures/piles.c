// Each structure nominates a pile, from the leaves up. A struct only gathers unrelated things, so it nominates the
// pile of one of its members if that has most of its bytes, and else itself. A collection is one thing, with its
// table, nodes and keys, and nominates itself, unless most of its bytes are in inner collections that are the
// better explanation: those of a few entries that each hold very many, or that of a single entry among many.
#include "structures/piles.h"

enum {
	STEEP_FAN_OUT = 20,  // inner entries for each outer one
	FEW_ENTRIES = 64,    // so few are a fixed population, such as workers or shards
	SOME_ENTRIES = 1000, // up to this they may be one, or may be what has grown
	NEARLY_ALL_PERCENT = 70,
};

// The heaviest way down from one link of a chain soon comes to the same field of the next.
static bool heads_chain(const struct structures *structures, uint32_t field)
{
	enum { LONGEST_LINK = 8 };
	struct ownership *ownership = structures->ownership;
	uint32_t place = structure_at(structures, field)->largest;
	for (unsigned step = 0; step < LONGEST_LINK && place; step++) {
		uint32_t holder = place;
		place = 0;
		pointers_each(pointer, ownership->graph, ownership->nodes[holder]) {
			uint32_t target = ownership_place(ownership, pointer->target);
			if (ownership->dominators[target] == holder &&
			    explains_most(ownership_retained(ownership, target),
			                  ownership_retained(ownership, holder)))
				place = target;
		}
		if (place && structure_at(structures, structures->of_place[place])->parent == field)
			return step > 0;
	}
	return false;
}

// The head of a list that leads back to a structure further up retains more than the field has, and shows nothing.
bool field_is_lopsided(const struct structures *structures, uint32_t id)
{
	const struct structure *field = structure_at(structures, id);
	uint64_t most = ownership_retained(structures->ownership, field->largest);
	return most > field->bytes / 2 && most <= field->bytes + field->bytes / 8 &&
	       (field->direct < MANY || !heads_chain(structures, id));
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
	        (outer_count < SOME_ENTRIES && inner_bytes >= outer_bytes / 100 * NEARLY_ALL_PERCENT));
}

/** The field under a collection that explains its bytes better than it does; 0 if there is none. */
static uint32_t find_inner(const struct weights *weights, uint32_t collection)
{
	const struct structures *structures = weights->structures;
	uint64_t whole = weights->bytes[collection];
	for (uint32_t outer = collection;;) {
		uint32_t part = weights_heaviest_child(weights, outer), id = weights_heaviest_child(weights, part);
		if (!id || !explains_most(weights->bytes[id], whole))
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

static uint32_t largest_of_children(const struct weights *weights, const uint32_t *piles, uint32_t id)
{
	uint32_t best = 0;
	structure_children_each(child, weights->structures, id)
		if (piles[*child] && (!best || weights->bytes[piles[*child]] > weights->bytes[best]))
			best = piles[*child];
	return best;
}

static uint32_t nominate(const struct weights *weights, const uint32_t *piles, uint32_t id)
{
	if (is_collection(weights, id)) {
		uint32_t inner = find_inner(weights, id);
		return inner && piles[inner] ? piles[inner] : id;
	}
	uint32_t best = largest_of_children(weights, piles, id);
	if (!best || !explains_most(weights->bytes[best], weights->bytes[id]))
		return id;
	// A field and its only part are the same thing, and it is the field that has a name.
	const struct structure *pile = structure_at(weights->structures, best);
	return pile->kind == STRUCTURE_PART && pile->parent == id && weights->bytes[best] == weights->bytes[id]
	               ? id
	               : best;
}

uint32_t piles_largest_in(const struct weights *weights, uint32_t within, uint64_t least)
{
	size_t count = weights->structures->list.count;
	AUTO_FREE uint32_t *piles = NEW_ARRAY(uint32_t, count);
	while (--count > within)
		if (weights->bytes[count] >= max_u64(least, 1))
			piles[count] = nominate(weights, piles, count);
	for (uint32_t id = within; !is_collection(weights, id);) {
		uint32_t best = largest_of_children(weights, piles, id);
		if (!id || !best || weights->bytes[best] < weights->bytes[id])
			return best;
		id = best;
	}
	return 0;
}
