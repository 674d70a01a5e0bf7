// How the typed blocks of each type are filled. They teach the untyped ones: a magic number, a tag, a pointer to
// one table, members that are always set or never.
#pragma once

#include "typing/candidates/candidates.h"
#include "typing/weighing/score.h"

/** Set the first two members, and zero the rest. */
struct habits {
	struct catalog *catalog;
	const struct typing *typing;
	struct map by_type;
	struct pool pool;
};

struct lesson {
	struct candidate winner;
	bool is_named; // by a pointer
	bool is_first_of_group;
};

void habits_learn(struct habits *habits, const struct lesson *lesson, struct sample *sample);
/** Whether it has a header or a payload, or is an array, and other blocks of its type are known to be so too. */
bool habits_have_arrangement(const struct habits *habits, const struct candidate *candidate,
                             const struct sample *sample);
bool habits_know_arrays(const struct habits *habits, const struct type *type);
/** Whether any block is known to have the type. */
static inline bool habits_know(const struct habits *habits, const struct type *type)
{
	return map_get(&habits->by_type, type->id);
}

struct score habits_weigh(const struct habits *habits, struct type *type, struct sample *sample, uint64_t offset);
void habits_free(struct habits *habits);

/** The number in the slot of a value that lies at the offset. */
static inline uint64_t slot_value(const struct slot *slot, const struct sample *sample, uint64_t offset)
{
	if (!slot->bit_size)
		return sample_number(sample, offset + slot->offset, min_u64(slot->type->size, sizeof(uint64_t)));
	unsigned size = min_u64((slot->bit_offset + slot->bit_size + 7U) / 8, sizeof(uint64_t));
	return low_bits(sample_number(sample, offset + slot->offset, size) >> slot->bit_offset, slot->bit_size);
}
