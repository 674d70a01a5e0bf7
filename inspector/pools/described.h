// The types of libraries that are arenas. They need no proof by their shape, and give their pools a name.
#pragma once

#include "typing/typing.h"

/** Begin with {typing}, and free the map. */
struct arena_types {
	struct typing *typing;
	struct map by_field;
};

/** The name of the arena's type, if the pointer lies in a value of one and leads to its chunks; else NULL. */
const char *arena_type_around(struct arena_types *types, uint32_t holder, const struct pointer *pointer);
