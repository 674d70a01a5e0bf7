// C has no vtables that name a class, but an object's methods give it away: they cast their argument to its struct,
// and the DWARF has the variable in which they keep the result. The same holds for a callback and its `void *`.
#pragma once

#include "typing/facts/sample.h"

/** Set `graph`, and zero the rest. */
struct methods {
	const struct graph *graph;
	struct map by_address;
	struct pool pool;
};

/**
 * The structs at which the parameters and locals of some code point, ended by NULL. The address is that of a
 * function, or of a static table of functions.
 */
struct type *const *methods_structs(struct methods *methods, uint64_t address);
bool methods_use(struct methods *methods, uint64_t address, const struct type *type);

void methods_free(struct methods *methods);
