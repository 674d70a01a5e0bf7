// The heap as a programmer thinks of it: a tree of variables, fields and the kinds of object in them.
//
// Every object lies under the pointer by which the search for owners reached it. Roots of one name are one
// structure, however many threads have them. Below a root, two levels take turns: a field, with all that it leads
// to in all its holders, and a part, which is that field's objects of one group. A list or a tree is one part,
// however deep it is.
#pragma once

#include "descriptions/descriptions.h"
#include "links/grouping.h"
#include "ownership/ownership.h"

enum structure_kind { STRUCTURE_ROOT, STRUCTURE_FIELD, STRUCTURE_PART };

struct structure {
	enum structure_kind kind;
	enum state state;
	uint32_t parent;         // 0 for a root
	const char *name;        // a root's, or a field's step
	const char *declaration; // of the member that a field is, if it is known
	uint32_t group;          // of a part
	uint64_t key;            // the same in any snapshot of the program

	// A field's figures are the sums of its parts'. A root counts variables.
	uint64_t count;
	uint64_t direct; // of those, the ones that the field itself points at, and not the rest of a list or a tree
	uint64_t shallow, bytes;
	uint32_t largest; // the place that retains most; 0 for the root of unreachable memory
	bool is_array;    // its largest object is a row of elements
	uint8_t depth;    // in fields

	uint32_t first_child, child_count; // in `children`
};

struct structures {
	struct ownership *ownership;
	const struct object_groups *grouping;
	struct describer *describer;
	VECTOR(struct structure) list; // parents first. 0 is the whole heap
	uint32_t *children;            // each structure's together, largest first
	uint32_t *of_place;            // a root or a part
	struct pool pool;
};

/** The caller owns the result. */
struct structures *structures_find(struct ownership *ownership, const struct object_groups *grouping,
                                   struct describer *describer);
void structures_destroy(struct structures *structures);

static inline const struct structure *structure_at(const struct structures *structures, uint32_t id)
{
	return &structures->list.items[id];
}

/** It must have one. */
static inline uint32_t structure_largest_child(const struct structures *structures, uint32_t id)
{
	return structures->children[structure_at(structures, id)->first_child];
}

/** Runs with `child` pointing at the id of each child in turn. */
#define structure_children_each(child, structures, id)                                                             \
	for (const uint32_t *child = (structures)->children + structure_at(structures, id)->first_child,           \
	                    *child##_end = (child) + structure_at(structures, id)->child_count;                    \
	     (child) < child##_end; (child)++)

/** Whether the structure is `above` or lies under it. */
bool structure_is_within(const struct structures *structures, uint32_t id, uint32_t above);

/** The id of the root that it lies under. */
uint32_t structure_root(const struct structures *structures, uint32_t id);

/** The root of the unreachable memory in that state; 0 if there is none. */
uint32_t structure_of_state(const struct structures *structures, enum state state);

/** The node of its largest object, or of its root. Not for the root of unreachable memory. */
static inline uint32_t structure_node(const struct structures *structures, uint32_t id)
{
	return structures->ownership->nodes[structure_at(structures, id)->largest];
}

// paths.c

/** The path from its root, with one more step unless `step` is NULL. The structures own the result. */
const char *structure_path(struct structures *structures, uint32_t id, const char *step);

/** The steps that lead from `above` down to the structure, such as ".body"; maybe "". */
const char *structure_path_from(struct structures *structures, uint32_t above, uint32_t id);

/** A bitmap of the structures that have that path, and of all under them; NULL if none has. The caller frees it. */
uint64_t *structures_named(struct structures *structures, const char *path);
