// Values whose type only they can tell, through a pointer to code or to a vtable that was made for that type.
// This is the one part of a container that a description cannot say, so each library's way has a function here.
#pragma once

#include "debuginfo/program.h"

struct erased {
	struct type *type; // void if the debug information does not tell
	bool is_in_place;  // else the storage begins with a pointer to it
};

struct eraser {
	const char *name; // in descriptions
	/** `declared` is what the storage is declared to point at, or void. A result without a type means unknown.
	 */
	struct erased (*find)(struct program *program, uint64_t address, struct type *declared);
};

/** NULL if there is none of that name. */
const struct eraser *eraser_named(const char *name);
