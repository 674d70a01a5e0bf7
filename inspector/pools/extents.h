// How far what a typed pointer leads to reaches in a chunk, where no allocator has recorded that.
#pragma once

#include "pools/chunks.h"
#include "values/reader.h"

/** Begin with {chunks, values}. */
struct extents {
	const struct chunks *chunks;
	struct values *values;
	VECTOR(struct field_tally) tallies; // by step id
	struct map classes;                 // by vtable
	struct map has_wider;               // by type id
};

struct extent_of_value {
	struct type *type; // the pointer's, or that of the arm or the class that is really there
	uint64_t count;    // of values of it
	uint64_t size;
	bool may_go_on; // the size is only the least
};

/** For a pointer to that offset in the chunk. False if it tells of no value that can be there. */
bool extents_measure(struct extents *extents, const struct pointer_field *field, const struct chunk *chunk,
                     uint64_t offset, struct extent_of_value *ret);

void extents_free(struct extents *extents);
