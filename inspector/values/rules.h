// Hints that name a type, with their names looked up.
#pragma once

#include "debuginfo/program.h"
#include "values/hints.h"

struct rule {
	const struct hint *hint;
	struct type *record;      // NULL if it is about one object
	struct member field, tag; // the tag's type is NULL if there is none
	uint64_t tag_value;

	struct type *type; // of the objects, or of their elements
	uint64_t inset;    // from their start to where the pointer points
};

typedef VECTOR(struct rule) rule_vector;

/** Appends a rule for each such hint and each record that it names, and warns of the hints that name nothing. */
void rules_find(struct type_table *types, const struct hints *hints, rule_vector *ret);
