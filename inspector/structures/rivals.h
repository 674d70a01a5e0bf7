// The other holders of a pile's entries. The bytes are charged to one owner, but an index can be the reason why
// that owner never lets go.
#pragma once

#include "structures/entries.h"

/** A field outside the pile that points at its entries. */
struct rival {
	uint32_t holder; // a root or a part
	const char *step;
	unsigned percent; // of the entries that it reaches
	bool is_index;    // its holder is a container with little else in it, and so one thing with the pile
};

typedef VECTOR(struct rival) rival_vector;

/** Appends those that reach at least half of the entries, the most complete first. What is stale, or declared weak,
 * does not count. */
void rivals_find(const struct structures *structures, uint32_t pile, const struct entries *entries,
                 rival_vector *ret);
