// An array of 64-bit sizes that takes 32 bits for each, as long as they fit. The upper halves lie apart, and pages
// that are never written take no memory.
#pragma once

#include "base/alloc.h"

struct sizes {
	uint32_t *lower, *upper;
};

/** All are 0. */
static inline struct sizes sizes_new(size_t count)
{
	return (struct sizes){.lower = NEW_FULL_ARRAY(uint32_t, count), .upper = NEW_ARRAY(uint32_t, count)};
}

static inline void sizes_free(struct sizes *sizes)
{
	free(sizes->lower);
	free(sizes->upper);
}

static inline uint64_t sizes_get(const struct sizes *sizes, size_t index)
{
	return (uint64_t)sizes->upper[index] << 32 | sizes->lower[index];
}

/** A size that has needed more than 32 bits must not fall. */
static inline void sizes_raise(struct sizes *sizes, size_t index, uint64_t size)
{
	sizes->lower[index] = (uint32_t)size;
	if (size >> 32)
		sizes->upper[index] = size >> 32;
}
