// What is kept of a series of snapshots: for each, the bytes of its largest structures, and nothing else.
//
// Which structures deserve a row is decided anew with each snapshot, so every digest has the whole top of the tree,
// and a structure that only becomes a pile later still has its past.
#pragma once

#include "analysis/analysis.h"

struct digest_entry {
	uint64_t key;
	uint64_t shallow, bytes; // its own, and with all under it
};

/** One snapshot. */
struct moment {
	double seconds;                      // on any clock; NAN if it is not known
	uint64_t heap_bytes;                 // of all objects
	VECTOR(struct digest_entry) entries; // by key
};

/** A structure that is followed through time. */
struct watched_pile {
	uint64_t key;
	u64_vector ancestors; // their keys, the nearest first
	const char *path;
	const char *type; // of its entries; or NULL
	uint64_t peak_bytes;
};

/** Zeroed, it is empty. */
struct history {
	VECTOR(struct moment) moments; // oldest first
	VECTOR(struct watched_pile) piles;
	struct pool pool;
};

/** Completes the analysis, which may be destroyed afterwards. */
struct error *history_add(struct history *history, struct analysis *analysis, double seconds);
void history_free(struct history *history);

/** The seconds from the first moment to the last; 0 unless all times are known and in order. */
double history_span(const struct history *history);

/**
 * The bytes of pile P at moment M are at [P * moments.count + M]. A pile's leave out those of the piles within it,
 * so that no byte counts twice. The caller frees the result.
 */
uint64_t *history_series(const struct history *history);
