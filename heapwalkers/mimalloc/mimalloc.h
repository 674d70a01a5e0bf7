// What the parts of the mimalloc walker share. mimalloc.c tells how it works.
#pragma once

#include "heapwalkers/common/slabs.h"

enum { SLICE = 64 << 10, PAGE_HAS_ALIGNED = 2 };

enum page_list { LIST_FREE, LIST_LOCAL, LIST_THREAD, PAGE_LISTS };

/** A run of slices that is cut into blocks of one size, in the same terms for every version. */
struct mimalloc_page {
	uint64_t start, end;
	uint64_t record;
	uint64_t first_block, block_size;
	unsigned reserved; // the blocks that fit
	unsigned capacity; // those of them that have ever been on a list
	unsigned used;     // including those that another thread has freed
	uint64_t heads[PAGE_LISTS];
	uint64_t owner;                   // in version 2, the heap that it belongs to; else 0
	bool has_aligned;                 // it has handed out an address inside a block
	uint8_t head_offsets[PAGE_LISTS]; // in its record
};

typedef VECTOR(struct mimalloc_page) mimalloc_page_vector;

struct mimalloc {
	struct heap *heap;
	mimalloc_page_vector pages;
	range_vector held;        // the pages, and what else is not for the taking
	range_vector arenas;      // address space that was reserved ahead
	range_vector metadata;    // mappings that hold only records
	u64_vector delayed_lists; // where each heap keeps blocks that other threads freed from its full pages
};

enum mimalloc_finding { MIMALLOC_ABSENT, MIMALLOC_UNKNOWN, MIMALLOC_READ };

// pages.c
/** Whether the page's numbers agree with each other. */
bool mimalloc_page_fits(const struct mimalloc_page *page);
/** Whether they do, and its lists begin at blocks. That is how a layout is recognised. */
bool mimalloc_page_is_sound(const struct mimalloc_page *page);
/** Reports the blocks of all pages. */
void mimalloc_walk_pages(struct mimalloc *mimalloc);

// aligned.c
/** Sets slabs->skipped. The spaces and the free blocks must be known. */
void mimalloc_find_aligned(const struct mimalloc *mimalloc, struct slabs *slabs);

// segments.c
enum mimalloc_finding mimalloc_read_version_2(struct mimalloc *mimalloc);

// page_map.c
enum mimalloc_finding mimalloc_read_version_3(struct mimalloc *mimalloc);
