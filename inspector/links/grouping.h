// Objects that are alike enough to be counted together before anything is known about who holds them: those of one
// type's name, and untyped ones of about one size.
#pragma once

#include "typing/typing.h"

/** Sizes up to the first have a group for each word. Above it, each doubling is cut into 1 << SIZE_STEP_BITS. */
enum { EXACT_SIZE_BITS = 8, SIZE_STEP_BITS = 2, SIZE_GROUPS = 64 + (64 << SIZE_STEP_BITS) };

struct object_groups {
	struct typing *typing;
	uint32_t count;
	uint32_t *of_label; // 0 for a label without a name
	u32_vector labels;  // the first label of each group from SIZE_GROUPS on
};

void object_groups_find(struct object_groups *grouping, struct typing *typing);
void object_groups_free(struct object_groups *grouping);

static inline uint32_t group_of_size(uint64_t size)
{
	if (size < 1 << EXACT_SIZE_BITS)
		return size / 4;
	unsigned bits = 63 - __builtin_clzll(size);
	return 64 + (bits << SIZE_STEP_BITS) + low_bits(size >> (bits - SIZE_STEP_BITS), SIZE_STEP_BITS);
}

static inline uint64_t group_least_size(uint32_t untyped)
{
	if (untyped < 64)
		return UINT64_C(4) * untyped;
	unsigned bits = (untyped - 64) >> SIZE_STEP_BITS;
	return ((1 << SIZE_STEP_BITS) + low_bits(untyped, SIZE_STEP_BITS)) << (bits - SIZE_STEP_BITS);
}

static inline uint32_t object_group(const struct object_groups *grouping, uint32_t object)
{
	uint32_t group = grouping->of_label[typing_label_id(grouping->typing, object)];
	return group ? group : group_of_size(block_span(grouping->typing->graph->objects, object));
}

static inline bool group_is_typed(uint32_t group)
{
	return group >= SIZE_GROUPS;
}

/** Whether untyped blocks of both may have been asked for with one size: malloc gives some 16 bytes more. */
static inline bool groups_differ_by_spare(uint32_t one, uint32_t other)
{
	enum { SPARE = 16 };
	uint32_t larger = max_u64(one, other);
	return !group_is_typed(larger) &&
	       group_of_size(max_u64(group_least_size(larger), SPARE) - SPARE) <= min_u64(one, other);
}

/** The label of the group's first object; NULL if the group is untyped. */
static inline const struct label *group_label(const struct object_groups *grouping, uint32_t group)
{
	return group_is_typed(group) ? &grouping->typing->labels.items[grouping->labels.items[group - SIZE_GROUPS]]
	                             : NULL;
}

/** A number that stands for the group in any snapshot of the program. */
uint64_t group_key(const struct object_groups *grouping, uint32_t group);

/** Whether an object or a root is a row of like elements. For one without a declared type, its pointers tell. */
bool node_is_array(const struct object_groups *grouping, uint32_t node);
