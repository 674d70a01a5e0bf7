// What the parts of the tcmalloc walker share. tcmalloc.c tells how it works.
#pragma once

#include "heapwalkers/common/slabs.h"

enum { MAX_CLASSES = 128 };

/** Offsets in the central list of one size class. */
enum central_list {
	CENTRAL_LOCK = 0,
	CENTRAL_CLASS = 8,
	CENTRAL_FULL_SPANS = 16,
	CENTRAL_PARTIAL_SPANS = 64,
	CENTRAL_BATCHES = 128,
	CENTRAL_BATCH_COUNT = 1152,
	CENTRAL_SIZE = 1216,
};

struct size_classes {
	uint32_t sizes[MAX_CLASSES]; // from 1
	unsigned count;
	unsigned capacity; // the length of tcmalloc's arrays by class
	unsigned page_shift;
};

enum span_location { SPAN_IN_USE, SPAN_FREE, SPAN_RETURNED };

/** A run of pages, as tcmalloc records it. */
struct span {
	uint64_t first_page, pages;
	uint64_t next, previous;
	uint64_t free_list;
	uint16_t used_count; // including the blocks in caches
	uint8_t size_class;  // 0 for one large block
	uint8_t flags;       // the location is in the low two bits
};

struct tcmalloc {
	struct heap *heap;
	struct range statics; // of the module that holds it
	struct size_classes classes;
	uint64_t central_lists;
	uint64_t page_map;
	range_vector metadata; // the records that we came across
	struct slabs slabs;
};

/** How many bits of a page's number choose its entry in a leaf of the page map. The rest choose the leaf. */
static inline unsigned tcmalloc_leaf_bits(const struct tcmalloc *tcmalloc)
{
	return (48 - tcmalloc->classes.page_shift + 1) / 2;
}

static inline uint64_t tcmalloc_leaf_count(const struct tcmalloc *tcmalloc)
{
	return UINT64_C(1) << (48 - tcmalloc->classes.page_shift - tcmalloc_leaf_bits(tcmalloc));
}

// tables.c
/** Looks in the statics for the table of size classes. False if there is none. */
bool tcmalloc_find_classes(struct tcmalloc *tcmalloc);
/** Looks there for the central lists and the page map. */
bool tcmalloc_find_tables(struct tcmalloc *tcmalloc);

// caches.c
/** Marks the blocks that wait in thread caches, or in batches between them and the spans, as free. */
void tcmalloc_withdraw_cached(struct tcmalloc *tcmalloc);
