// Counting the values of one field in bounded memory.
//
// A first pass, which may see only a sample, proposes values, and keeps those that are common or have many bytes.
// If it has dropped any or has not seen all, a second pass counts just those again, so every figure is exact.
#pragma once

#include "fields/field_value.h"

struct counted_value {
	uint64_t hash, count, bytes;
	uint32_t example; // the node with the most bytes
	uint64_t example_bytes;
	struct field_value datum;
};

/** Zeroed, it is empty and in its first pass. */
struct tally {
	VECTOR(struct counted_value) values;
	struct map numbers;    // by hash, from 1
	uint64_t count, bytes; // of all that the pass has seen
	bool has_dropped, is_closed;
};

/** A NULL datum counts only among the other values. */
void tally_add(struct tally *tally, const struct field_value *datum, uint32_t node, uint64_t bytes);

/** Begins the second pass, in which no new value is taken up. */
void tally_close(struct tally *tally);

/** Keeps the `most` commonest values and the `most` with the most bytes, sorted by their bytes. */
void tally_keep_top(struct tally *tally, size_t most);

void tally_free(struct tally *tally);
