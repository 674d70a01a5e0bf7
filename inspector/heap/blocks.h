// A list of allocated blocks in flat arrays, as a rule of seven bytes for each. Zeroed, it is empty.
#pragma once

#include "base/map.h"
#include "base/packed.h"
#include "base/ranges.h"

#define NO_OBJECT UINT32_MAX

/** In `sizes`: the block has an entry in `unusual`. */
#define UNUSUAL_SIZE UINT16_MAX

struct block {
	uint64_t start, end;    // a pointer into this range keeps the block alive
	uint64_t size;          // the bytes that it counts for
	uint8_t payload_offset; // from the start to the address that the program knows it by
	uint8_t heap;
};

/** What many blocks have in common, and so is stored once. */
struct block_zone {
	uint64_t base; // the upper half of their starts
	uint8_t heap, payload_offset;
};

struct blocks {
	uint32_t *offsets; // from the zone's base to the start
	uint16_t *sizes;
	struct packed zone_of;
	size_t count, capacity;
	bool is_unsorted;
	uint8_t *header_sizes; // by heap: bytes before each block that count for it. NULL while all are 0

	VECTOR(struct block_zone) zones;
	struct map zone_ids; // each one more than its index

	VECTOR(struct block) unusual; // the large ones, and those whose size is not their span
	struct map unusual_ids;       // by start and heap, likewise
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
/** The first block from that one on whose entry in `sizes` is in [least, most]; their count if there is none. */
size_t blocks_next_of_size(const struct blocks *blocks, size_t from, uint64_t least, uint64_t most);
/** Drops from sorted blocks each that overlaps one of the sorted, disjoint ranges. */
void blocks_remove(struct blocks *blocks, const range_vector *ranges);
/** Moves all of `other` into `blocks`. Both are sorted, and so is the result. */
void blocks_merge(struct blocks *blocks, struct blocks *other);
/** Drops each sorted block that is not aligned or overlaps the one before. Returns how many there were. */
size_t blocks_drop_overlaps(struct blocks *blocks, unsigned alignment);
void blocks_free(struct blocks *blocks);

#define blocks_each_of_size(index, blocks, least, most)                                                            \
	for (size_t index = blocks_next_of_size(blocks, 0, least, most); (index) < (blocks)->count;                \
	     (index) = blocks_next_of_size(blocks, (index) + 1, least, most))

static inline const struct block_zone *block_zone(const struct blocks *blocks, size_t index)
{
	return &blocks->zones.items[packed_get(&blocks->zone_of, index)];
}

static inline uint64_t block_start(const struct blocks *blocks, size_t index)
{
	return block_zone(blocks, index)->base + blocks->offsets[index];
}

/** The id of its heap. */
static inline uint8_t block_heap(const struct blocks *blocks, size_t index)
{
	return block_zone(blocks, index)->heap;
}

const struct block *blocks_unusual(const struct blocks *blocks, size_t index) __attribute__((pure));

static inline uint64_t block_size(const struct blocks *blocks, size_t index)
{
	if (blocks->sizes[index] == UNUSUAL_SIZE) {
		const struct block *block = blocks_unusual(blocks, index);
		bool has_header = blocks->header_sizes && block->size == block->end - block->start;
		return block->size + (has_header ? blocks->header_sizes[block->heap] : 0);
	}
	uint64_t header_size = blocks->header_sizes ? blocks->header_sizes[block_heap(blocks, index)] : 0;
	return header_size + blocks->sizes[index];
}

static inline uint64_t block_span(const struct blocks *blocks, size_t index)
{
	if (blocks->sizes[index] != UNUSUAL_SIZE)
		return blocks->sizes[index];
	const struct block *block = blocks_unusual(blocks, index);
	return block->end - block->start;
}

static inline uint64_t block_end(const struct blocks *blocks, size_t index)
{
	return block_start(blocks, index) + block_span(blocks, index);
}

/** The pointer that the allocator gave the program. */
static inline uint64_t block_address(const struct blocks *blocks, size_t index)
{
	return block_start(blocks, index) + block_zone(blocks, index)->payload_offset;
}
