// The head of a summary, in words, for whatever shows one to a person.
#pragma once

#include "analysis/analysis.h"

/** One of the largest categories of memory, or all the rest. */
struct share {
	const char *category;
	uint64_t bytes;     // resident
	const char *remark; // may be ""
};

struct overview {
	struct totals totals;
	const char *title;    // "chatd, pid 4120, 3 threads, glibc heap"
	const char *resident; // "Resident: 1.9 GiB, at its peak 2.1 GiB"
	VECTOR(struct share) shares;
	struct pool pool;
};

/** Completes the analysis. *ret begins zeroed, and the caller frees it whatever the result. */
struct error *overview_make(struct analysis *analysis, struct overview *ret);
void overview_free(struct overview *overview);

/** The heaps that hold memory, with the separator between them. */
const char *overview_heap_names(const struct heaps *heaps, const char *separator, struct pool *pool);
/** The name of the program. */
const char *overview_program_name(const struct analysis *analysis);
