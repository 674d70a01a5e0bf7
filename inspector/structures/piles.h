// Piles: the structures in which the bytes are, each as small as it can be and still be one thing.
#pragma once

#include "structures/structures.h"

/** So many objects in one field are a collection. Fewer are separate things. */
enum { MANY = 16 };

/** The bytes that are still to be explained, by structure: at first all, or those that are new since a baseline. */
struct weights {
	const struct structures *structures;
	uint64_t *shallow; // of parts; 0 for the others
	uint64_t *bytes;   // with all that is under each
};

/** All the bytes of objects that are reachable or may be. */
struct weights weights_of_live(const struct structures *structures);
struct weights weights_of_state(const struct structures *structures, enum state state);
void weights_free(struct weights *weights);

/** Sums `shallow` into `bytes`. */
void weights_sum(struct weights *weights);

/** Takes a structure's bytes away, and returns how many they were. */
uint64_t weights_take(struct weights *weights, uint32_t id);

/** The child with the most bytes; 0 if none has any. */
uint32_t weights_heaviest_child(const struct weights *weights, uint32_t id);

/** The largest pile of at least `least` bytes; 0 if there is none. */
uint32_t piles_largest(const struct weights *weights, uint64_t least);

/** Whether one object of the field retains most of what all of them do. */
bool field_is_lopsided(const struct structures *structures, uint32_t id);
