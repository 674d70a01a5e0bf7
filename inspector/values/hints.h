// What the user says where declarations hide it: the type of objects (docs/types.md), or the description of a
// struct (docs/containers.md). The descriptions that are built in are read in the same way.
#pragma once

#include "base/error.h"
#include "base/pool.h"

struct hint {
	const char *text; // as it was written

	// Of a description; else NULL, and the rest applies.
	const char *headings, *body;
	bool is_container;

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
	name_vector empty_files; // that were read, and had no hint
	struct pool pool;
};

/** Adds one hint. A comment, an empty line and `version N` add nothing. */
struct error *hints_add(struct hints *hints, const char *line);
struct error *hints_read(struct hints *hints, const char *path);
/** Adds the hints in a text that is known to be right, without checking the bodies of descriptions. */
void hints_add_trusted(struct hints *hints, const char *text);
void hints_free(struct hints *hints);
