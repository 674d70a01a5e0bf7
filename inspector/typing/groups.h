// The groups that inference judges, and what its parts share. inference.c tells how they work together.
#pragma once

#include "typing/inference.h"
#include "typing/judge.h"

/** A group is judged at most so often without having grown. */
enum { MAX_TRIALS = 4 };

/** All that one field of one container points at, whatever its size. */
struct field_summary {
	struct type *winner;           // the last that any of its groups had
	size_t won;                    // objects that a verdict has typed
	bool has_rivals;               // its groups had different winners
	unsigned measured, unmeasured; // groups whose first pointer has their length beside it, or not
	unsigned raw, structured;      // groups
};

struct group {
	uint64_t key;
	struct question question;
	struct field_summary *field;
	struct route route;
	enum evidence evidence; // of the facts
	u32_vector members;

	struct verdict verdict;
	size_t judged_count;
	uint64_t judged_at; // the typer's progress then
	unsigned trials, shapes;
	bool is_split, is_shape, has_fallback;
};

struct inference {
	VECTOR(struct group *) groups;
	struct map by_key, fields;
	uint64_t *is_waiting;           // objects in a group that knows no part of them
	uint64_t *is_waiting_as_scalar; // the same, for a pointer to characters or numbers, which says more
};

/** Why a group is judged. Only a retry may split it. */
enum occasion { OCCASION_EARLY, OCCASION_DUE, OCCASION_RETRY };

// groups.c
struct group *group_add(struct typer *typer, const struct group *model);
struct field_summary *group_field(struct typer *typer, uint64_t key);
/** Gives the object the group's verdict, or keeps it until there is one. */
void group_add_member(struct typer *typer, struct group *group, uint32_t object);
/** Whether it shares an intrusive list or a tag with the objects that have its field's only winner. */
bool group_is_of_one_kind(struct typer *typer, const struct group *group);
void group_judge(struct typer *typer, struct group *group, enum occasion occasion);

// fallback.c
void group_apply_fallback(struct typer *typer, const struct group *group, uint32_t object);
