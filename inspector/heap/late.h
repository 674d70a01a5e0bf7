// What is found only once pointers and types are known: arenas that no walker knows, and where the values in a
// pool's chunks begin. The heaps are then walked a second time, so that the table of objects has those values in
// place of the chunks, and no later stage needs to know where an object came from.
#pragma once

#include "heap/heaps.h"
#include "heap/pools.h"

struct late_chunk {
	uint64_t start, end; // the block of the outer heap
	struct range record; // the arena's own words at one end of it; may be empty
	struct range unused; // likewise
};

struct late_arena {
	const char *name; // of its type, if that is known; else NULL
	uint64_t header;  // the start of the record that is to stand for the arena
	uint64_t anchor;  // the word outside that holds the arena: it points at a chunk. 0 if there is none
	size_t first_chunk, chunk_count;
	bool is_mapped; // its chunks are mappings, which are in use although nothing points at them
};

/** Zeroed, it is empty. */
struct late_pools {
	VECTOR(struct late_arena) arenas;
	VECTOR(struct late_chunk) chunks;
	u64_vector cuts; // where blocks begin, in rising order. One that is not on a word begins a string
};

/** The type of a chunk's record, unless it stands for the whole arena. */
#define CHUNK_RECORD_TYPE "arena chunk"

/** Reports the arenas, as the heap `arena`. */
extern const struct heap_walker late_arena_walker;

/** As heaps_walk(). `late` must outlive the result. */
struct error *heaps_walk_again(struct program *program, const struct heap_walker *const *walkers,
                               const struct late_pools *late, struct heaps **ret);

/** The index of the first cut at or above the address; or their count. */
static inline size_t late_first_cut(const struct late_pools *late, uint64_t address)
{
	return first_where(cut, 0, late->cuts.count, late->cuts.items[cut] >= address);
}

void late_pools_destroy(struct late_pools *late);
