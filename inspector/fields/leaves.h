// The fields of an object that have one value each, by their paths: `id`, `peer.host`, `corners[1].x`.
// They come from the object's type, or from the walker that describes it.
#pragma once

#include "fields/field_value.h"

/** The path of a value that has no fields, such as a string. */
#define WHOLE_VALUE "(value)"

struct leaf {
	const char *path;     // interned: equal paths are equal pointers
	struct member member; // with its offset from the start of the outermost value
};

typedef VECTOR(struct leaf) leaf_vector;

/** A row that a walker gives for an object, with the path that the program would write. */
struct described_leaf {
	const char *path; // interned likewise
	struct field field;
};

typedef VECTOR(struct described_leaf) described_leaf_vector;

/** Begin with {.typing = typing}. */
struct leaves {
	struct typing *typing;
	struct map by_type;
	VECTOR(leaf_vector *) lists;
	described_leaf_vector described;
	struct pool pool, scratch;
};

/** A container's node or a shared_ptr's block has the leaves of the value in it. Unions and long arrays have none.
 */
const leaf_vector *leaves_of_type(struct leaves *leaves, struct type *type);

/** NULL unless a walker describes the object. The result lasts until the next call. */
const described_leaf_vector *leaves_described(struct leaves *leaves, uint32_t object);

/** The member of a container's node or a shared_ptr's block that the program put there. False for any other type.
 */
bool stored_value(struct values *values, struct type *type, struct member *ret);

void leaves_free(struct leaves *leaves);
