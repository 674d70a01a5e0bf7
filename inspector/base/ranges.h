// Half-open address ranges. The macros serve any vector whose items begin with `uint64_t start, end`.
#pragma once

#include "base/vector.h"

struct range {
	uint64_t start, end;
};

typedef VECTOR(struct range) range_vector;

static inline bool range_holds(struct range range, uint64_t address)
{
	return address - range.start < range.end - range.start;
}

/** In sorted, disjoint ranges: the index of the first that ends above the address, or their count. */
#define ranges_index(vector, address)                                                                              \
	ranges_search((vector)->items, (vector)->count, sizeof *(vector)->items, address)

/** In sorted, disjoint ranges: the one that holds the address, or NULL. */
#define ranges_find(vector, address)                                                                               \
	((__typeof__((vector)->items))ranges_holding((vector)->items, (vector)->count, sizeof *(vector)->items,    \
	                                             address))

#define ranges_sort(vector) vector_sort(vector, ranges_compare)

/** Sorts, and drops each that is empty or overlaps an earlier one. Of two that start alike the longer stays. */
#define ranges_make_disjoint(vector)                                                                               \
	((vector)->count = ranges_drop_overlaps((vector)->items, (vector)->count, sizeof *(vector)->items))

static inline size_t ranges_search(const void *items, size_t count, size_t stride, uint64_t address)
{
	size_t low = 0;
	while (count) {
		size_t half = count / 2;
		const uint64_t *bounds = (const uint64_t *)((const char *)items + (low + half) * stride);
		bool above = bounds[1] <= address;
		low = above ? low + half + 1 : low;
		count = above ? count - half - 1 : half;
	}
	return low;
}

static inline void *ranges_holding(const void *items, size_t count, size_t stride, uint64_t address)
{
	size_t index = ranges_search(items, count, stride, address);
	if (index == count)
		return NULL;
	uint64_t *bounds = (uint64_t *)((char *)items + index * stride);
	return bounds[0] <= address ? bounds : NULL;
}

int ranges_compare(const void *left, const void *right);
size_t ranges_drop_overlaps(void *items, size_t count, size_t stride);

/** Appends a range, joining it to the last one if they touch. */
void ranges_append(range_vector *ranges, uint64_t start, uint64_t end);

/** Sorts, and joins the ranges that touch or overlap. */
void ranges_merge(range_vector *ranges);

/** How many bytes of [start, end) the sorted, disjoint ranges cover. */
uint64_t ranges_overlap(const range_vector *ranges, uint64_t start, uint64_t end);

/** Takes from the front of *rest its first stretch that no range covers. False when none is left. */
bool ranges_next_gap(const range_vector *ranges, struct range *rest, struct range *ret);
