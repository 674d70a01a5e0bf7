// What the bytes of a type mean. A layout is computed once from a type, and never changes.
//
// Nested structs are flattened into one list of steps, each of which is a place that may hold a pointer. A
// container adds the steps that its description asks for (container.h) in place of those of its members.
#pragma once

#include "values/members.h"
#include "values/rules.h"

enum step_kind {
	STEP_POINTER,      // to `type`, which may be void
	STEP_WORD,         // an integer that may hold a pointer
	STEP_CHOICE,       // a pointer in some arms of a union, to one of `arms`
	STEP_REPEAT,       // `count` values of `type`
	STEP_VIRTUAL_BASE, // `type`, at the offset that lies `count` bytes before the vtable's address point
	STEP_CLAUSE,       // one clause of the description of `type`, which depends on what the value holds
	STEP_HINTED,       // `count` pointers, whose targets `rule` names
};

struct arm {
	struct type *type;
	const char *name;
};

struct step {
	enum step_kind kind;
	uint32_t id; // below values->step_count, for side tables. No two steps share one
	uint64_t offset, count;
	struct type *type;
	struct type *record; // the innermost struct that declares it; or NULL

	enum link_kind link; // of a step that has parts, anything but LINK_PLAIN is imposed on those
	bool may_dangle;     // it says nothing about its target's type: a weak_ptr, an iterator, a node's way back
	bool is_in_union;    // nothing tells whether its arm is in use

	const struct arm *arms;
	unsigned arm_count;

	const struct clause *clause;
	const struct rule *rule;
};

struct layout {
	struct type *type;
	const char *name; // for its objects, if it has a better one than the type's; else NULL
	VECTOR(struct step) steps;
	bool is_plain; // it has only pointers, words, choices and repeats of those, so any thread may read it

	uint64_t alignment;
	bool has_vtable;
	bool is_recursive; // it has a pointer to its own type

	// An array at its end that may run on; else the element is NULL.
	struct type *tail_element;
	uint64_t tail_offset;
	uint64_t least_size; // a program may leave out the unused part of a last array or union
	uint64_t most_extra; // the bytes that a container may keep after it, as after a node of a B-tree

	const struct container *container; // its description; or NULL
	bool is_closed;                    // a container whose members mean nothing to the user
	bool is_storage;                   // a container's node or control block, which the user never names
	struct type *stand_in; // for a library's class, a plainer type to give its objects; else the type itself
};

/** The layouts of one program. They are made on first use, so only one thread may ask for new ones. */
struct values {
	const struct graph *graph;
	struct type_table *types;
	rule_vector rules; // in the order of their hints
	uint32_t step_count;

	VECTOR(struct layout *) layouts; // by type id
	unsigned depth;
	struct catalogue *catalogue;
	struct map erased;    // what erased.c has found out, by address
	struct map originals; // by the id of a stand-in: the class that it stands for
	struct pool pool;
};

/** Warns of the hints that name nothing. `hints` may be NULL. The caller owns the result. */
struct values *values_create(const struct graph *graph, const struct hints *hints);
void values_destroy(struct values *values);

/** Warns of the user's descriptions that no type has matched so far. */
void values_report(const struct values *values);

const struct layout *layout_build(struct values *values, struct type *type);

/** NULL if it has not been made yet. */
static inline const struct layout *layout_if_made(const struct values *values, const struct type *type)
{
	return type->id < values->layouts.count ? values->layouts.items[type->id] : NULL;
}

static inline const struct layout *layout_of(struct values *values, struct type *type)
{
	return layout_if_made(values, type) ?: layout_build(values, type);
}

/** As type_contains(), but it also knows of the values that containers keep in raw bytes. */
bool layout_contains(struct values *values, struct type *outer, uint64_t offset, struct type *inner);

/**
 * The part of a record that has the offset, as far as the type alone tells; false if it has none, or several could
 * be meant. For a container that is the value or the element which it keeps in place there, with "" for a name.
 */
bool layout_part_at(struct values *values, struct type *type, uint64_t offset, struct member *ret);

/** What the compiler calls objects of the type, if we call them otherwise; else NULL. */
const char *values_compilers_name(const struct values *values, const struct type *type);

/** The type's own name, or the better one that its objects go by. */
static inline const char *layout_name(const struct layout *layout)
{
	return layout->name ? layout->name : layout->type->name;
}
