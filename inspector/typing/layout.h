// What it takes to follow the pointers of a type: its members flattened, once, into a list of steps.
#pragma once

#include "typing/typing.h"

enum step_kind {
	STEP_POINTER,      // to `type`, which may be void
	STEP_WORD,         // an integer that may hold a pointer
	STEP_CHOICE,       // a pointer in some arms of a union, to one of `arms`
	STEP_REPEAT,       // `count` values of `type`
	STEP_CONTAINER,    // a value of `type`, which its container's code follows
	STEP_VIRTUAL_BASE, // `type`, at the offset that lies `count` bytes before the vtable's address point
	STEP_HINTED,       // `count` pointers, to which `rule` may apply
};

/** A small integer or an enum that tells what else is there. */
struct tag {
	struct type *type; // NULL if there is none
	int64_t offset;
	uint8_t bit_offset, bit_size;
};

struct arm {
	struct type *type;
	const char *name;
};

struct step {
	enum step_kind kind;
	uint64_t offset, count;
	struct type *type;
	struct type *record; // the innermost struct that declares it; or NULL
	bool is_borrowed;    // it owns nothing, and may dangle
	bool is_in_union;

	const struct arm *arms;
	unsigned arm_count;
	struct tag tag; // of a choice, with its offset from the step's

	struct rule *rule;
	int8_t prefix_balance;    // its inner targets that follow a size prefix, less those that do not
	uint32_t usual_label;     // what its targets of the usual size turn out to be; 0 while that is not known
	uint32_t usual_size;      // 0 for strings, which have any size but no pointers
	uint16_t usual_count;     // of its first targets, how many got that label
	uint16_t checked, failed; // likewise, how many were looked at, and how many did not look like `type`
};

enum { MAX_CONTAINER_FIELDS = 8, MAX_PRECEDENTS = 12 };

struct precedent {
	uint32_t object, size, offset;
};

struct layout {
	struct type *type;
	const char *name; // for its objects, if it has a better one than the type's; else NULL
	VECTOR(struct step) steps;
	uint64_t alignment;
	bool has_vtable;
	bool is_recursive; // it has a pointer to its own type
	struct tag tag;
	uint16_t file; // a hash of the name of the file that declares a struct of C; else 0

	// An array at its end that may run on; else the element is NULL.
	struct type *tail_element;
	uint64_t tail_offset;
	uint64_t least_size; // a program may leave out the unused part of a last array or union
	bool may_be_longer;  // a container's node, after which the container keeps more

	// For a container: its code, and what that found in the type.
	const struct container *container;
	struct type *element;
	struct type *block;                    // its node; or, where the elements are keys, their values
	uint64_t fields[MAX_CONTAINER_FIELDS]; // offsets
	const struct member *arms;             // of a variant
	size_t arm_count;
	uint64_t capacity;  // if the type fixes it
	bool is_older_form; // the library has changed its members since

	const struct expectations *expectations; // made on first use
	struct precedent precedents[MAX_PRECEDENTS];
	unsigned precedent_count;
};

struct layout *layout_build(struct typing *typing, struct type *type);

static inline struct layout *layout_of(struct typing *typing, struct type *type)
{
	struct layout *layout = type->id < typing->layouts.count ? typing->layouts.items[type->id] : NULL;
	return layout ? layout : layout_build(typing, type);
}

/** Whether it is little more than pointers to its own kind, and so probably a member of what it links. */
static inline bool layout_is_link(struct typing *typing, struct type *type)
{
	return layout_of(typing, type)->is_recursive && type->size <= 4 * (uint64_t)typing->graph->word_size;
}

/** Appends the steps of a value of the type at that offset. */
void layout_add_value(struct typing *typing, struct layout *layout, struct type *type, uint64_t offset);
void layout_add_pointer(struct layout *layout, struct type *target, uint64_t offset, bool is_borrowed);

/** Whether the member is an enum, or a small integer with a name such as `kind`. */
bool member_is_tag(const struct member *member);

/** The member at a path such as "as.pair", with its offset in the record. Indexes in the path are ignored. */
bool type_find_path(struct type_table *types, struct type *record, const char *path, struct member *ret);

/**
 * Whether a value of `inner` lies at that offset in one of `outer`, at any depth. In C, a struct that repeats all
 * members of a tagged one, and adds more, counts as beginning with it.
 */
bool type_contains(struct type_table *types, struct type *outer, uint64_t offset, struct type *inner);

/** The alignment that its members need. */
uint64_t type_alignment(struct type_table *types, struct type *type);

/** Whether it belongs to a language's standard library, whose members mean nothing to the user. */
bool type_is_library(const struct type *type);
/** Whether its DWARF is that of the C or C++ run-time system. */
bool type_is_system(const struct type *type);

/** The one arm of a union that holds anything; else NULL. */
const struct member *union_only_arm(struct type_table *types, struct type *type);

uint64_t member_value(const struct graph *graph, uint32_t node, uint64_t offset, const struct member *member);
uint64_t tag_value(const struct graph *graph, uint32_t node, uint64_t offset, const struct tag *tag);
