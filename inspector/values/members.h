// Questions about the members of types, and about the numbers that they hold.
#pragma once

#include "scan/graph.h"

/** The member at a path such as "as.pair", with its offset in the record. Indexes in the path are ignored. */
bool type_find_path(struct type_table *types, struct type *record, const char *path, struct member *ret);

/**
 * Whether a value of `inner` lies at that offset in one of `outer`, at any depth. In C, a struct that repeats all
 * members of another, and adds more, counts as beginning with it.
 */
bool type_contains(struct type_table *types, struct type *outer, uint64_t offset, struct type *inner);

/** The bytes of the type that no member covers. */
uint64_t type_padding(struct type_table *types, struct type *type);

/** Whether it belongs to a language's standard library, or is one of its wide pointers, so that its members mean
 * nothing to the user. */
bool type_is_library(const struct type *type);
/** Whether its DWARF is that of the C or C++ run-time system. */
bool type_is_system(const struct type *type);

/** The one arm of a union that holds anything; else NULL. */
const struct member *union_only_arm(struct type_table *types, struct type *type);

/** The number in a member, or a bit-field, of the record that lies at that offset in the node. */
uint64_t member_value(const struct graph *graph, uint32_t node, uint64_t offset, const struct member *member);
