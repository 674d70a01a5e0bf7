// Arithmetic on the target's 64-bit addresses and sizes.
#pragma once

#include <stdint.h>
#include <string.h>

/** -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/**
 * A binary search: the first `index` in [start, end) for which the condition holds, or `end`. Once the condition
 * holds for an index, it must hold for all later ones.
 */
#define first_where(index, start, end, condition)                                                                  \
	({                                                                                                         \
		size_t low_ = (start), high_ = (end);                                                              \
		while (low_ < high_) {                                                                             \
			size_t index = low_ + (high_ - low_) / 2;                                                  \
			if (condition)                                                                             \
				high_ = (index);                                                                   \
			else                                                                                       \
				low_ = (index) + 1;                                                                \
		}                                                                                                  \
		low_;                                                                                              \
	})

/** For qsort(), in rising order. */
static inline int compare_u64(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/** The greatest one. */
static inline uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

/** The alignment is a power of two. */
static inline uint64_t align_down(uint64_t value, uint64_t alignment)
{
	return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return align_down(value + alignment - 1, alignment);
}

/** An unsigned little-endian number of up to 8 bytes, at any alignment. */
static inline uint64_t load_number(const void *bytes, unsigned size)
{
	uint64_t value = 0;
	if (size == 8)
		memcpy(&value, bytes, 8);
	else if (size == 4)
		memcpy(&value, bytes, 4);
	else
		memcpy(&value, bytes, min_u64(size, 8));
	return value;
}

static inline double as_double(uint64_t bits)
{
	double number;
	memcpy(&number, &bits, sizeof number);
	return number;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	if (bits == 0 || bits >= 64)
		return (int64_t)value;
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline uint64_t low_bits(uint64_t value, unsigned bits)
{
	return bits >= 64 ? value : value & ((UINT64_C(1) << bits) - 1);
}
