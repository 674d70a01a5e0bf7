// The values that each field has among a set of objects.
#pragma once

#include "fields/map_entries.h"
#include "fields/tally.h"

#include <stdatomic.h>

/** An object or a root whose fields are counted, and the bytes that its values answer for. */
struct census_subject {
	uint32_t node;
	const char
		*kind; // fields of different kinds are counted apart. Equal kinds are equal pointers; may be NULL
	uint64_t bytes;
};

typedef VECTOR(struct census_subject) census_subject_vector;

struct census_field {
	const char *kind, *path;
	bool is_of_keys; // its values are the keys of the map at `path`, and each answers for its entry
	struct tally tally;
};

/** Begin with {.leaves.typing = typing, .ownership = ownership}. Without an ownership, maps are not entered. */
struct census {
	struct leaves leaves;
	struct ownership *ownership;
	uint64_t most_elements;        // of one array, evenly spread; 0 for all
	const atomic_bool *is_stopped; // once it is set, the counts may stay unfinished; or NULL

	VECTOR(struct census_field) fields; // in the order of their types
	struct map numbers;                 // of the fields, from 1
	bool is_recounting;
	struct field_value datum;
};

/** Each element of an array counts as a subject of its own, with its share of the bytes. */
void census_take(struct census *census, const census_subject_vector *subjects);
void census_free(struct census *census);

/** A value of an enum or a flag that nearly all of some objects have. */
struct marker {
	const char *field, *value; // "state" and "CLOSED"; "is_dead" and "true"
	unsigned percent;
};

/**
 * Finds the most telling marker of the objects, which may be a sample. A value that all of them have and that is
 * zero tells nothing, as it is what an unused field has. The strings go in the pool. They are the target's values.
 */
bool marker_find(struct typing *typing, const u32_vector *objects, struct pool *pool, struct marker *ret);
