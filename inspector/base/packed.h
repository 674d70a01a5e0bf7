// An array of numbers that take one, two or four bytes each, as the largest of them needs. The arrays by object are
// read at random, so the smaller they are, the more of them the cache holds. Zeroed, it is empty.
#pragma once

#include "base/alloc.h"
#include "base/prefetch.h"

struct packed {
	void *items;
	size_t count;
	unsigned shift; // each takes 1 << shift bytes
};

/** All are 0, and there is room for numbers up to `largest`. */
struct packed packed_new(size_t count, uint32_t largest);
/** The same, with prepare_pages(). */
struct packed packed_new_in_full(size_t count, uint32_t largest);
/** As realloc(): the added part is not zeroed. */
void packed_resize(struct packed *packed, size_t count);
void packed_widen(struct packed *packed, uint32_t largest);
void packed_fill(struct packed *packed, size_t from, size_t count, uint32_t number);
/** As memmove(). */
void packed_move(struct packed *packed, size_t to, size_t from, size_t count);
/** The first item from that one on that equals the number; their count if none does. */
size_t packed_find(const struct packed *packed, size_t from, uint32_t number);
void packed_free(struct packed *packed);

/** Makes room for such a number, which may move the items. */
static inline void packed_expect(struct packed *packed, uint32_t largest)
{
	if ((uint64_t)largest >> (8 << packed->shift))
		packed_widen(packed, largest);
}

static inline uint32_t packed_get(const struct packed *packed, size_t index)
{
	return packed->shift == 0   ? ((const uint8_t *)packed->items)[index]
	       : packed->shift == 1 ? ((const uint16_t *)packed->items)[index]
	                            : ((const uint32_t *)packed->items)[index];
}

/** There must be room for the number. Threads may set different items at once. */
static inline void packed_set(const struct packed *packed, size_t index, uint32_t number)
{
	if (packed->shift == 0)
		((uint8_t *)packed->items)[index] = number;
	else if (packed->shift == 1)
		((uint16_t *)packed->items)[index] = number;
	else
		((uint32_t *)packed->items)[index] = number;
}

/** As fetch_bytes(). */
static inline void packed_fetch(const struct packed *packed, size_t index)
{
	fetch_bytes((const char *)packed->items + (index << packed->shift), 1);
}

PREFETCHER packed_prefetch(const struct packed *packed, size_t index)
{
	__builtin_prefetch((const char *)packed->items + (index << packed->shift));
}
