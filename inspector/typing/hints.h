// Types that the user supplies where declarations hide them. docs/types.md has the syntax.
#pragma once

#include "base/error.h"
#include "base/pool.h"

struct hint {
	const char *text; // as it was written

	// Which objects: the one at an address, or those that a field points at.
	uint64_t address;
	const char *record, *field;
	const char *root; // only under that root; or NULL
	const char *tag;  // only when that field of the record has the value; or NULL
	const char *tag_value;

	// What they are.
	const char *type;
	unsigned stars;     // after the type
	bool is_array;      // `[]` after those
	const char *member; // the pointer points at that member of the type; or NULL
};

/** Zeroed, there are none. */
struct hints {
	VECTOR(struct hint) list;
	struct pool pool;
};

/** Adds one hint. A comment, an empty line and `version 1` add nothing. */
struct error *hints_add(struct hints *hints, const char *line);
struct error *hints_read(struct hints *hints, const char *path);
void hints_free(struct hints *hints);
