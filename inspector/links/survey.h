// What each field does to each group of objects: how many of them it reaches, with how many pointers each, and
// whether they lead back. A field is one word of all holders of a group, or all the elements of an array.
#pragma once

#include "links/grouping.h"
#include "scan/referrers.h"

enum field_role {
	ROLE_SOLE,      // one pointer to each target, as from a table or a parent
	ROLE_CHAIN,     // the same, to the next node of a list or a tree
	ROLE_FORWARD,   // a chain whose nodes point back too
	ROLE_BACKWARD,  // the other direction of such a chain
	ROLE_COMPANION, // one pointer to each target, which is of another kind and points back
	ROLE_CYCLE,     // the same, but the way back takes several steps
	ROLE_SHARING,   // many pointers to each target
	ROLE_WAY_BACK,  // the same, where the target leads to those that point at it
};

static inline bool role_is_chain(enum field_role role)
{
	return role == ROLE_CHAIN || role == ROLE_FORWARD || role == ROLE_BACKWARD;
}

/** Of a large group, about this many objects with one pointer to them are looked at, and as many with several. */
enum { SURVEY_SAMPLE = 1024 };

struct field_use {
	enum field_role role;
	uint32_t sampled; // the targets that it has in the sample
	uint64_t reach;   // the targets that those stand for
	uint64_t key;     // of the field, the same in any snapshot of the program
};

struct survey {
	const struct object_groups *grouping;
	const struct graph *graph;
	struct referrer_counts counts;
	VECTOR(struct field_use) uses;
	struct map use_ids; // by field and group of targets: one more than the index
};

/** How the pointers of one node fall into fields. */
struct holder_fields {
	uint64_t id, key; // among the holders of this snapshot, and in any
	uint32_t period;  // in words: pointers that far apart are one field. 0 if no two are
};

void survey_take(struct survey *survey, const struct object_groups *grouping);
void survey_free(struct survey *survey);

struct holder_fields survey_holder(const struct survey *survey, uint32_t node);

/** The use of which the pointer is a case; NULL if the field is too rare for the sample to have met it. */
const struct field_use *survey_use(const struct survey *survey, const struct holder_fields *holder,
                                   struct pointer pointer);

/** Answers of survey_use() that one thread has had lately. Zeroed, there are none. */
struct recent_uses {
	struct recent_use {
		uint64_t holder, field;
		const struct field_use *use;
	} entries[64];
};

/** The same as survey_use(), and quicker for the many pointers of one field. */
const struct field_use *survey_recent_use(const struct survey *survey, struct recent_uses *recent,
                                          const struct holder_fields *holder, struct pointer pointer);
