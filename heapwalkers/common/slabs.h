// What jemalloc, tcmalloc and mimalloc have in common: they cut runs of pages into blocks of one size, which have
// no headers, and they record only the free ones.
//
// A walker adds every slab and seals the list. All blocks then count as used, until it marks those that a bitmap, a
// free list or a thread's cache holds. A large block is a slab of one.
#pragma once

#include "base/bitmap.h"
#include "heapwalkers/common/activity.h"
#include "heapwalkers/common/search.h"
#include "heapwalkers/common/spaces.h"

enum { MAX_SLAB_BLOCKS = 1 << 16 };

struct slab {
	uint64_t start, end; // of its blocks
	uint64_t block_size;
	uint64_t record;    // the walker's own: which of the allocator's records describes it
	size_t first_block; // its place among the blocks of all slabs
};

/** Begin with {heap}. */
struct slabs {
	struct heap *heap;
	VECTOR(struct slab) list;
	size_t block_count;
	uint64_t *is_free, *is_internal; // bitmaps, by block
	uint32_t *skipped;               // by block, the bytes before those that the program got; NULL for none
	range_vector held;               // see find_held_values(); known once the list is sealed
	size_t mismatches;
	uint64_t first_mismatch;
};

static inline uint64_t slab_count(const struct slab *slab)
{
	return (slab->end - slab->start) / slab->block_size;
}

/** The slab may be NULL. */
static inline bool slab_has_block_at(const struct slab *slab, uint64_t address)
{
	return slab && address >= slab->start && address < slab->end &&
	       (address - slab->start) % slab->block_size == 0;
}

static inline size_t slab_block_number(const struct slab *slab, uint64_t address)
{
	return slab->first_block + (address - slab->start) / slab->block_size;
}

static inline bool slabs_is_used(const struct slabs *slabs, size_t block)
{
	return !bitmap_get(slabs->is_free, block) && !bitmap_get(slabs->is_internal, block);
}

/** False if no such slab can be: it is empty, too large, misaligned or not mapped. */
bool slabs_add(struct slabs *slabs, uint64_t start, uint64_t block_size, uint64_t count, uint64_t record);
/** Sorts the slabs, after which their blocks can be marked. */
void slabs_seal(struct slabs *slabs);

/** False unless a block starts at the address and was not free. */
bool slabs_mark_free(struct slabs *slabs, uint64_t address);
void slabs_mark_free_in(struct slabs *slabs, const struct slab *slab, uint64_t index);
/** The block that holds the address is the allocator's own, and so is overhead. */
void slabs_mark_internal(struct slabs *slabs, uint64_t address);

/** Free blocks that are linked through their first words. */
struct free_list {
	const char *name;
	uint64_t head;
	uint64_t holder;         // where the head was read
	const struct slab *slab; // that all lie in; or NULL
	uint64_t block_size;     // that all have; or 0
	bool has_length;
	uint64_t length; // by the allocator's counts
};

/** Marks the list's blocks and counts them. Damage ends the list, and is reported. */
uint64_t slabs_follow(struct slabs *slabs, struct free_list list);

/** One of the allocator's records cannot be right. */
void slabs_note_mismatch(struct slabs *slabs, uint64_t record);

/** A thread is changing the slab's record, so its blocks may be free although they count as used. */
static inline void slabs_mark_in_transit(struct slabs *slabs, const struct slab *slab)
{
	heap_add_in_transit(slabs->heap, slab->start, slab->end);
}

/** Compares a count of ours with the one in the allocator's record of the slab. */
static inline void slabs_check_count(struct slabs *slabs, const struct slab *slab, uint64_t record, uint64_t found,
                                     uint64_t recorded)
{
	if (found == recorded)
		return;
	slabs_note_mismatch(slabs, record);
	slabs_mark_in_transit(slabs, slab);
}

/** Gives the heap its blocks and free ranges, and frees the slabs. */
void slabs_finish(struct slabs *slabs);

/** For sizes that go from 8 in steps of the quantum, until a quarter of the last power of two is a larger step. */
static inline uint64_t smallest_request_by_quarters(uint64_t size, uint64_t quantum)
{
	if (size <= 16)
		return size <= 8 ? 1 : 9;
	uint64_t step = (UINT64_C(1) << (63 - __builtin_clzll(size - 1))) / 4;
	return align_down(size - 1, max_u64(step, quantum)) + 1;
}
