// A list of allocated blocks in flat arrays: there is no allocation for each one. Zeroed, it is empty.
#pragma once

#include "base/map.h"
#include "base/ranges.h"

#define NO_OBJECT UINT32_MAX

/** In `sizes`: the block has an entry in `unusual`. */
#define UNUSUAL_SIZE UINT32_MAX

struct block {
	uint64_t start, end;    // a pointer into this range keeps the block alive
	uint64_t size;          // the bytes that it counts for
	uint8_t payload_offset; // from the start to the address that the program knows it by
	uint8_t heap;
};

struct blocks {
	uint64_t *starts;
	uint32_t *sizes;
	uint8_t *heaps;
	uint8_t *payload_offsets; // NULL while all are 0
	size_t count, capacity;
	bool is_unsorted;
	uint8_t *header_sizes; // by heap: bytes before each block that count for it. NULL while all are 0

	VECTOR(struct block) unusual; // those of 4 GiB or more, and those whose size is not their span
	struct map unusual_by_start;
};

void blocks_add(struct blocks *blocks, const struct block *block);
/** Adds blocks that begin those distances apart, each ending `gap` before the next. Returns the next start. */
uint64_t blocks_add_adjacent(struct blocks *blocks, uint8_t heap, uint64_t start, const uint16_t *distances,
                             size_t count, unsigned gap);
/** Gets the memory ready for that many more. */
void blocks_expect(struct blocks *blocks, size_t count);
void blocks_sort(struct blocks *blocks);
/** In sorted blocks: the one that holds the address, by binary search; or NO_OBJECT. */
uint32_t blocks_search(const struct blocks *blocks, uint64_t address);
/** Drops from sorted blocks each that overlaps one of the sorted, disjoint ranges. */
void blocks_remove(struct blocks *blocks, const range_vector *ranges);
/** Moves all of `other` into `blocks`. Both are sorted, and so is the result. */
void blocks_merge(struct blocks *blocks, struct blocks *other);
/** Drops each sorted block that is not aligned or overlaps the one before. Returns how many there were. */
size_t blocks_drop_overlaps(struct blocks *blocks, unsigned alignment);
void blocks_free(struct blocks *blocks);

static inline const struct block *blocks_unusual(const struct blocks *blocks, size_t index)
{
	return &blocks->unusual.items[map_get(&blocks->unusual_by_start, blocks->starts[index]) - 1];
}

static inline uint64_t block_size(const struct blocks *blocks, size_t index)
{
	if (blocks->sizes[index] == UNUSUAL_SIZE)
		return blocks_unusual(blocks, index)->size;
	uint64_t header_size = blocks->header_sizes ? blocks->header_sizes[blocks->heaps[index]] : 0;
	return header_size + blocks->sizes[index];
}

static inline uint64_t block_span(const struct blocks *blocks, size_t index)
{
	if (blocks->sizes[index] != UNUSUAL_SIZE)
		return blocks->sizes[index];
	return blocks_unusual(blocks, index)->end - blocks->starts[index];
}

static inline uint64_t block_end(const struct blocks *blocks, size_t index)
{
	return blocks->starts[index] + block_span(blocks, index);
}

/** The pointer that the allocator gave the program. */
static inline uint64_t block_address(const struct blocks *blocks, size_t index)
{
	return blocks->starts[index] + (blocks->payload_offsets ? blocks->payload_offsets[index] : 0);
}
