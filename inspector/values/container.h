// A description, applied to one type: a few clauses, each of which has one of the forms below.
// docs/containers.md gives the language, and libraries/ the descriptions that are built in.
#pragma once

#include "values/expression.h"
#include "values/layout.h"

enum clause_form {
	CLAUSE_VALUE,  // the subject is a `type`
	CLAUSE_CHOICE, // the subject is the one of `arms` whose tag is `selector`
	CLAUSE_ERASED, // the subject is, or points at, what `eraser` finds for the address `selector`
	CLAUSE_ARRAY,  // the subject is, or points at, `capacity` slots of `type`, of which `length` are in use
	CLAUSE_BLOCKS, // it points at `capacity` pointers to blocks of `per` elements, of which `length` are in use
	CLAUSE_CHAIN,  // it is the head of values of `type`, each of which has `capacity` bytes of links at `from`
};

struct clause {
	enum clause_form form;
	const struct expression *condition; // NULL if it always holds
	const struct expression *subject;   // an address
	uint64_t subject_size;
	bool is_pointer; // the subject of an array is one

	struct type *type;
	enum link_kind link, each_link; // of the subject, and of the pointers in the elements
	bool may_dangle;

	// Any of these may be NULL.
	const struct expression *length, *capacity;
	const struct expression *at;    // the address of the first slot, if the subject does not give it
	const struct expression *from;  // the first slot in use
	const struct expression *where; // whether a slot is in use
	const struct expression *per, *selector;
	const char *name; // for the block

	bool reaches_beyond; // it may be about what follows the value, as in a node of a B-tree
	bool is_text, is_terminated;
	bool is_simple_buffer; // a member that owns or shares a block of elements, of which the first are in use
	bool is_index;         // its slots only repeat pointers that the container has elsewhere

	const struct member *arms; // with offsets from the subject. One without a tag stands for all other values
	size_t arm_count;
	const struct eraser *eraser;
};

struct container {
	VECTOR(struct clause) clauses;
	bool is_closed;  // its members mean nothing to the user
	bool reads_rest; // the members that no clause is about are read as usual
	bool is_made;    // the description has supplied the members
	bool is_storage;

	const char *name; // for its objects; or NULL
	struct type *entry, *stand_in;
	const struct expression *length, *owners;
	uint64_t most_extra;
};

/** The link of a pointer within a value of which a description says `imposed`. */
static inline enum link_kind link_imposed(enum link_kind own, enum link_kind imposed)
{
	return own == LINK_PLAIN || (link_is_weak(imposed) && imposed > own) ? imposed : own;
}

/** Whether the subject is one and the same member in every value. Its offset is then subject->number. */
static inline bool clause_is_on_member(const struct clause *clause)
{
	return clause->subject->operation == OP_THIS;
}

/** Such a step has nothing to report. */
static inline bool step_is_text_in_place(const struct step *step)
{
	return step->kind == STEP_CLAUSE && step->clause->is_text && !step->clause->is_pointer;
}

static inline bool clause_holds(const struct clause *clause, struct evaluation *evaluation)
{
	evaluation->has_failed = false;
	return !clause->condition || (evaluate(evaluation, clause->condition) && !evaluation->has_failed);
}

/** The arm of a choice that is in use; or NULL. */
static inline const struct member *clause_arm(const struct clause *clause, struct evaluation *evaluation)
{
	uint64_t tag = evaluate_or(evaluation, clause->selector, 0);
	const struct member *found = NULL;
	for (const struct member *arm = clause->arms; arm < clause->arms + clause->arm_count; arm++)
		if (arm->has_tag ? arm->tag == tag : !found)
			found = arm;
	return evaluation->has_failed ? NULL : found;
}
