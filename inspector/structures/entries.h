// What a pile is made of: the objects by which a programmer would count it, and those that have most of its bytes.
#pragma once

#include "structures/piles.h"

enum { MOST_SAMPLED = 512 };

/** Like objects in a pile. Zeroed, there are none. */
struct entries {
	uint32_t part;    // the structure that has most of them
	const char *name; // of their type, or of the program's type that they store; NULL if they have none
	uint64_t count;   // of what the name stands for, which may be elements of arrays
	uint64_t objects; // of blocks
	uint64_t shallow;
	uint64_t retained; // with all that is under them
	u32_vector sample; // of the objects, evenly spread
};

struct makeup {
	struct entries entries;
	struct entries bulk; // may be the same objects
	uint32_t other;      // a part of one more type of the program's, of which there are about as many; or 0
};

/** Where the weights are of growth, so are the figures, in proportion. */
struct makeup makeup_of_pile(const struct weights *weights, uint32_t pile);

/** The same for a root of unreachable memory, whose entries are the heads: the objects that nothing holds. */
struct makeup makeup_of_heads(const struct weights *weights, uint32_t root);

void makeup_free(struct makeup *makeup);

/** Whether the part's objects are of a type that the program declares, and not a library's container or bare data.
 */
bool part_is_programs_own(const struct structures *structures, uint32_t part);

/** The name of the program's type that the part's objects store, else of their own; NULL if they have none. */
const char *part_type_name(const struct structures *structures, uint32_t part);
