// Arithmetic on the target's 64-bit addresses and sizes.
#pragma once

#include <stdint.h>
#include <string.h>

/** -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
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
