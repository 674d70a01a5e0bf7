// How well the bytes at some place match the members of a type.
#pragma once

#include "typing/candidates/candidates.h"
#include "typing/facts/methods.h"
#include "typing/weighing/habits.h"

/** What weighing may look at. */
struct weigher {
	struct catalog *catalog;
	const struct fact_store *facts;
	const struct typing *typing; // the labels so far
	struct habits *habits;
	struct methods *methods;
	bool looks_ahead;  // also into the untyped blocks that pointers lead to
	bool doubts_lists; // but not into those of the same type: any list looks like any other

	// The block that is being weighed counts as what it is supposed to be. NULL if there is none.
	const struct candidate *supposed;
	uint32_t supposed_object;
};

/** Weighs a value of the type at the offset. Members that begin at `end` or later are left out. */
struct score weigh_members(struct weigher *weigher, struct type *type, struct sample *sample, uint64_t offset,
                           uint64_t end);

/** Whether others derive from the type, and no block is known to have just that type. */
static inline bool seems_abstract(const struct weigher *weigher, struct type *type)
{
	return type_is_record(type) && !habits_know(weigher->habits, type) &&
	       catalog_is_base(weigher->catalog, type);
}

/** Whether a value with that score may be followed. Enough evidence outweighs a member that was never set. */
static inline bool score_is_plausible(struct score score)
{
	return !score.impossible || score.bits > 0;
}
