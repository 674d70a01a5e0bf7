// A fixed set of bits, released with free().
#pragma once

#include "base/alloc.h"

static inline uint64_t *bitmap_new(size_t bits)
{
	return NEW_ARRAY(uint64_t, bits / 64 + 1);
}

static inline bool bitmap_get(const uint64_t *bitmap, size_t bit)
{
	return bitmap[bit / 64] >> (bit % 64) & 1;
}

static inline void bitmap_set(uint64_t *bitmap, size_t bit)
{
	bitmap[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline void bitmap_clear(uint64_t *bitmap, size_t bit)
{
	bitmap[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

/** Sets the bit, and tells whether it was clear before. */
static inline bool bitmap_claim(uint64_t *bitmap, size_t bit)
{
	if (bitmap_get(bitmap, bit))
		return false;
	bitmap_set(bitmap, bit);
	return true;
}

/** The first set bit from that one on; `bits` if there is none. */
static inline size_t bitmap_next(const uint64_t *bitmap, size_t bits, size_t from)
{
	for (; from < bits; from = (from | 63) + 1) {
		uint64_t rest = bitmap[from / 64] >> from % 64;
		if (rest)
			return from + __builtin_ctzll(rest);
	}
	return bits;
}

#define bitmap_each_in(bit, bitmap, start, end)                                                                    \
	for (size_t bit = bitmap_next(bitmap, end, start); (bit) < (end);                                          \
	     (bit) = bitmap_next(bitmap, end, (bit) + 1))

#define bitmap_each(bit, bitmap, bits) bitmap_each_in(bit, bitmap, 0, bits)

/** A table for bitmap_rank(), released with free(). */
static inline uint32_t *bitmap_ranks(const uint64_t *bitmap, size_t bits)
{
	uint32_t *ranks = NEW_ARRAY(uint32_t, bits / 64 + 1);
	for (size_t i = 0; i < bits / 64; i++)
		ranks[i + 1] = ranks[i] + __builtin_popcountll(bitmap[i]);
	return ranks;
}

/** How many bits before this one are set. */
static inline uint32_t bitmap_rank(const uint64_t *bitmap, const uint32_t *ranks, size_t bit)
{
	return ranks[bit / 64] + __builtin_popcountll(bitmap[bit / 64] & ((UINT64_C(1) << (bit % 64)) - 1));
}
