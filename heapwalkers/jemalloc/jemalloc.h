// What the parts of the jemalloc walker share. jemalloc.c tells how it works.
#pragma once

#include "heapwalkers/common/slabs.h"

/** What differs between versions and configurations. A process may hold several copies of jemalloc. */
struct jemalloc_build {
	unsigned class_shift; // where a record's flags keep its size class
	unsigned state_bits;  // of the state, which comes just before the class
	unsigned quantum;     // the step between small sizes
};

/** A mapping that holds jemalloc's own records. */
struct base_block {
	uint64_t start, end;
	struct jemalloc_build build;
};

/** Also the mask of an arena's number in a record's flags. */
enum { NO_ARENA = 0xfff };

enum extent_state { EXTENT_ACTIVE, EXTENT_DIRTY, EXTENT_MUZZY, EXTENT_RETAINED };

/** A run of pages: a slab, one large block, or free. */
struct jemalloc_extent {
	uint64_t start, end;
	uint64_t address; // of its first block
	uint64_t record;
	uint64_t class_size; // 0 unless it is active
	unsigned arena, state, free_count;
	bool is_slab;
};

struct jemalloc {
	struct heap *heap;
	VECTOR(struct base_block) base_blocks;
	VECTOR(struct jemalloc_extent) extents;
	uint64_t page_size;
	u64_vector other_pointers; // in the base blocks, to memory outside them
	struct slabs slabs;
};

// extents.c
/** False if the process has none. */
bool jemalloc_find_base_blocks(struct jemalloc *jemalloc);
/** Finds every extent, and sorts them. */
void jemalloc_find_extents(struct jemalloc *jemalloc);

// caches.c
/** Marks the blocks that wait in thread caches as free, and keeps the caches' keys from being roots. */
void jemalloc_withdraw_cached(struct jemalloc *jemalloc);
