// How many bytes of each structure count: the live ones, the leaked ones, or those that are new since a baseline.
#pragma once

#include "structures/structures.h"

/** The bytes that are still to be explained, by structure: at first all, or those that are new since a baseline. */
struct weights {
	const struct structures *structures;
	uint64_t *shallow;   // of parts; 0 for the others
	uint64_t *bytes;     // with all that is under each
	uint64_t *untouched; // what weights_drop_untouched() took from each and from those under it; else NULL
	uint64_t *dropped;   // how many objects weights_drop_objects() took from each part; else NULL
};

/** All the bytes of objects that are reachable or may be. */
struct weights weights_of_live(const struct structures *structures);
struct weights weights_of_state(const struct structures *structures, enum state state);
void weights_free(struct weights *weights);

/** A large block costs no memory until it is written to, so its untouched pages lose their weight. */
void weights_drop_untouched(struct weights *weights);

/** The reachable objects at these places, a bitmap, lose their weight. */
void weights_drop_objects(struct weights *weights, const uint64_t *places);

/** The count in that proportion, rounded; all of it if there is no whole. */
static inline uint64_t share_of(uint64_t count, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((double)count * (double)part / (double)whole + 0.5) : count;
}

/** How many of `count` objects or entries of the part its weight stands for. */
uint64_t weights_share(const struct weights *weights, uint32_t id, uint64_t count);

/** Sums `shallow` into `bytes`. */
void weights_sum(struct weights *weights);

/** Takes a structure's bytes away, and returns how many they were. */
uint64_t weights_take(struct weights *weights, uint32_t id);

/** The child with the most bytes; 0 if none has any. */
uint32_t weights_heaviest_child(const struct weights *weights, uint32_t id);
