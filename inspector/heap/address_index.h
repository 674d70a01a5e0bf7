// From an address to the object that holds it, in constant time and about one cache miss.
//
// A bitmap has one bit for each address at which an object could start, set where one does. Every 64 bits come with
// the number of objects before them, so counting the bits up to an address gives an object's index. Gaps and huge
// objects would waste bits, so they divide the address space into regions, each with a bitmap of its own.
#pragma once

#include "base/prefetch.h"
#include "heap/blocks.h"

struct __attribute__((packed, aligned(4))) index_cell {
	uint64_t starts;
	uint32_t objects_before;
};

struct index_region {
	uint64_t start, end;
	uint32_t first_object;
	struct index_cell *cells; // NULL if it is one object
};

struct address_index {
	const struct blocks *objects;
	VECTOR(struct index_region) regions;
	uint64_t lowest, breadth; // of all regions together
	unsigned word_shift;
	unsigned granule_shift; // the alignment that all objects have
};

/** The objects are sorted, and must outlive the index. False, with it empty, unless they are disjoint and aligned.
 */
bool address_index_build(struct address_index *index, const struct blocks *objects, unsigned word_size);
void address_index_free(struct address_index *index);

static inline const struct index_cell *address_index_cell(const struct address_index *index,
                                                          const struct index_region *region, uint64_t address)
{
	return &region->cells[(address - region->start) >> index->granule_shift >> 6];
}

PREFETCHER address_index_prefetch(const struct address_index *index, const struct index_region *region,
                                  uint64_t address)
{
	const struct index_cell *cell = address_index_cell(index, region, address);
	__builtin_prefetch(cell);
	__builtin_prefetch((const char *)(cell + 1) - 1); // it may lie across two lines
}

/** The last object that begins at or before an address in the region. *is_start tells whether it begins there. */
static inline uint32_t address_index_last_in(const struct address_index *index, const struct index_region *region,
                                             uint64_t address, bool *is_start)
{
	uint64_t offset = address - region->start;
	if (!region->cells) {
		*is_start = !offset;
		return region->first_object;
	}
	const struct index_cell *cell = address_index_cell(index, region, address);
	uint64_t up_to_here = cell->starts << (63 - (offset >> index->granule_shift & 63));
	*is_start = up_to_here >> 63 && !(offset & ((1U << index->granule_shift) - 1));
	return cell->objects_before + __builtin_popcountll(up_to_here) - 1;
}

/** How far the address lies from the start of that object. */
static inline uint64_t address_index_depth(const struct address_index *index, const struct index_region *region,
                                           uint32_t object, uint64_t address)
{
	// Where there are cells, neither objects nor gaps are large, so the lower halves are enough.
	return region->cells ? (uint32_t)address - index->objects->offsets[object] : address - region->start;
}

/** The object that holds an address in the region, or NO_OBJECT. *is_start tells whether it begins there. */
static inline uint32_t address_index_find_in(const struct address_index *index, const struct index_region *region,
                                             uint64_t address, bool *is_start)
{
	uint32_t object = address_index_last_in(index, region, address, is_start);
	return *is_start || address_index_depth(index, region, object, address) < block_span(index->objects, object)
	               ? object
	               : NO_OBJECT;
}

static inline uint32_t address_index_find(const struct address_index *index, uint64_t address)
{
	const struct index_region *region = ranges_find(&index->regions, address);
	bool is_start;
	return region ? address_index_find_in(index, region, address, &is_start) : NO_OBJECT;
}
