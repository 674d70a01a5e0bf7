// The entries of a map, each with its key and the bytes that it accounts for.
#pragma once

#include "fields/leaves.h"
#include "ownership/ownership.h"

/** The bytes retained by the objects that only this part of the node holds. */
uint64_t bytes_held_by(struct ownership *ownership, uint32_t node, struct range part);

struct entry_visitor {
	struct leaves *leaves;
	struct ownership *ownership;
	size_t longest_key;
	void (*visit)(void *context, const struct field_value *key, uint64_t bytes);
	void *context;
};

/** Visits each entry of the value if it is a container of pairs, and else nothing. */
void map_entries_visit(const struct entry_visitor *visitor, struct typed_value map);

/**
 * The same for a table of a runtime whose walker can name elements, or for a root that holds one. Only the largest
 * entries have their keys looked up; the key of the others is NULL.
 */
void runtime_entries_visit(const struct entry_visitor *visitor, uint32_t node);
