// Reading one field of an object by the path that a programmer would write, and reading a string at an address.
#pragma once

#include "fields/leaves.h"

struct path_step {
	const char *rest; // the path from here on
	const char *name; // NULL for an index
	uint64_t index;

	struct type *last_record; // in which `name` was last looked up, with the result
	struct member last_member;
};

/** Such as `peer.names[2]`. A dot also goes through a pointer, a smart pointer or an optional. */
struct field_path {
	const char *text;
	VECTOR(struct path_step) steps;
	bool was_tried, was_found; // on any object so far, which tells a misspelt name from a field that some lack
};

/** The strings go in the pool. The caller frees ret->steps, whatever the result. */
struct error *field_path_parse(const char *text, struct pool *pool, struct field_path *ret);

/**
 * The field of the value at the address; none if there is no such field, or if a pointer on the way leaves the
 * heap.
 */
void field_path_read(struct leaves *leaves, struct field_path *path, uint64_t address, struct field_value *ret);

/** The string at the address: a string of the language, or else the bytes up to a zero or the end of the object. */
void string_read(struct leaves *leaves, uint64_t address, struct field_value *ret);

/** Longer texts are cut. */
enum { LONGEST_READ_TEXT = 1 << 16 };
