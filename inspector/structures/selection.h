// The few piles that together explain the bytes.
#pragma once

#include "structures/rivals.h"

struct pile {
	uint32_t structure;
	uint64_t bytes;     // with those of its indexes and of its twin
	uint64_t untouched; // more bytes that it has allocated and never used
	struct makeup makeup;
	rival_vector rivals;

	/** For a struct in which no one member has most: its largest pile, which `makeup` is of. */
	uint32_t leader;
	uint64_t leader_bytes;
	/** A pile elsewhere with as many entries, or with entries of the same type, that this one includes; or 0.
	 */
	uint32_t twin;
};

typedef VECTOR(struct pile) pile_vector;

/** Whether one count is about the other, or a few times that, as with things that one event makes. */
bool counts_keep_step(uint64_t a, uint64_t b);

/** Has the first say about each pile. If it takes bytes out of the weights, it returns true. Zeroed, there is none.
 */
struct pile_taker {
	bool (*take)(void *context, struct weights *weights, uint32_t pile);
	void *context;
};

/** Takes the piles out of the weights. Each has at least `least` bytes. */
pile_vector piles_select(struct weights *weights, uint64_t least, struct pile_taker taker);
void piles_free(pile_vector *piles);
