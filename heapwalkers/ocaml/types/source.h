// The local variables of a unit's functions, and their types, from its .cmt.
#pragma once

#include "heapwalkers/ocaml/types/types.h"

struct source_variable {
	const char *name;
	struct ocaml_type *type; // never NULL
};

typedef VECTOR(struct source_variable) source_variable_vector;

enum source_extent {
	SOURCE_CAPTURED,    // what the function uses and does not bind itself
	SOURCE_IN_FUNCTION, // all that it uses
	SOURCE_IN_UNIT,     // all that any function uses
	SOURCE_IN_OBJECTS,  // the instance variables that any method reads
};

/**
 * Appends each pair of a name and a type once. `function` is as the debug information has it, such as
 * "Cache.make.lookup" or "Cache.make.(fun)". Functions whose names end alike are not told apart.
 */
void source_variables(struct catalog *catalog, struct ocaml_unit *unit, const char *function,
                      enum source_extent extent, source_variable_vector *ret);
