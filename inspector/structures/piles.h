// Piles: the structures in which the bytes are, each as small as it can be and still be one thing.
#pragma once

#include "structures/weights.h"

/** So many objects in one field are a collection. Fewer are separate things. */
enum { MANY = 16 };

/** A part is an explanation of the whole if it has so much of its bytes. */
static inline bool explains_most(uint64_t part, uint64_t whole)
{
	enum { MOST_PERCENT = 55 };
	return part >= whole / 100 * MOST_PERCENT;
}

/**
 * The largest pile of at least `least` bytes that is a true part of a structure; 0 if it is one collection, or has
 * none.
 */
uint32_t piles_largest_in(const struct weights *weights, uint32_t within, uint64_t least);

static inline uint32_t piles_largest(const struct weights *weights, uint64_t least)
{
	return piles_largest_in(weights, 0, least);
}

/** Whether one object of the field retains most of what all of them do. */
bool field_is_lopsided(const struct structures *structures, uint32_t id);
