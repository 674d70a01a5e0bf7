// How much of each arena is in use, free and resident. What an inner heap took from another counts only there.
#pragma once

#include "heap/heaps.h"

struct amount {
	uint64_t virtual, resident, swapped;
};

struct arena_usage {
	const struct heap *heap;
	const struct arena *arena;
	bool is_pool; // its free bytes count for the object that stands for it
	uint64_t used_count, free_count;
	struct amount all, used, free, trimmable;
	uint64_t lent; // the bytes of its spaces that inner heaps took
};

struct usage {
	const struct snapshot *snapshot;
	range_vector resident;
	VECTOR(struct arena_usage) arenas; // by heap, and then as the heap lists them
};

struct usage *usage_measure(const struct heaps *heaps);
void usage_destroy(struct usage *usage);

/** Adds the range to the amount. */
void usage_add(const struct usage *usage, struct amount *amount, uint64_t start, uint64_t end);
