// A tree of places, merged until a person can read it. Siblings of one class that hang on one field are one branch.
// So is a recursive run: a list of a million nodes, or two types that lead to each other in turn.
#pragma once

#include "analysis/classes.h"

struct branch {
	uint32_t parent;
	uint32_t class;    // ROOT_CLASS at the first level
	uint32_t retainer; // that it lies under
	uint32_t largest;  // the place in it that retains most; 0 if it has none
	const char *label; // the retainer's name at the first level, and the field below; may be ""
	uint64_t count, shallow, retained;
	uint32_t first_child, child_count; // in the tree's `children`
};

struct tree {
	const struct classes *classes;
	VECTOR(struct branch) branches; // parents first. 0 is the whole, and retainer N is branch N + 1
	uint32_t *children;             // each branch's together, largest first
	uint32_t *of_place;
};

enum tree_kind { TREE_OF_DOMINATORS, TREE_OF_HOLDERS };

/** The caller owns the result. */
struct tree *tree_merge(const struct classes *classes, enum tree_kind kind);
void tree_destroy(struct tree *tree);

static inline const struct branch *tree_child(const struct tree *tree, const struct branch *branch, uint32_t index)
{
	return &tree->branches.items[tree->children[branch->first_child + index]];
}

/** The class's name; at the first level, the root's type or NULL. */
const char *branch_type_name(const struct tree *tree, const struct branch *branch);
