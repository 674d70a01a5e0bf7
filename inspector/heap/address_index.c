#include "heap/address_index.h"

#include "base/bitmap.h"
#include "base/numbers.h"

/** A gap or an object of this size ends a region. */
enum { LARGE = 1 << 20 };

enum { LARGEST_GRANULE = 64, OBJECTS_IN_TASK = 1 << 16, AT_ONCE = 256 };

static inline uint64_t granule_of(const struct address_index *index, const struct index_region *region,
                                  size_t object)
{
	return (block_start(index->objects, object) - region->start) >> index->granule_shift;
}

/** The first object from that one on that is the first in its cell. */
static size_t next_cell_start(const struct address_index *index, const struct index_region *region,
                              struct range objects)
{
	size_t object = min_u64(objects.start, objects.end);
	while (object > region->first_object && object < objects.end &&
	       granule_of(index, region, object) / 64 == granule_of(index, region, object - 1) / 64)
		object++;
	return object;
}

// It takes copies, which no store to a cell can change, so that they stay in registers.
static void mark_starts(struct blocks blocks, unsigned shift, struct index_region region, struct range objects)
{
	uint64_t bits = 0, last = 0,
		 offset = objects.start < objects.end ? block_start(&blocks, objects.start) - region.start : 0;
	for (size_t object = objects.start; object < objects.end; object++) {
		offset += (uint32_t)(blocks.offsets[object] -
		                     (region.start + offset)); // neighbours are never far apart
		uint64_t granule = offset >> shift;
		bits = (bits & -(uint64_t)(granule / 64 == last)) | UINT64_C(1) << granule % 64;
		last = granule / 64;
		region.cells[last].starts = bits;
	}
}

static void fill_region(const struct address_index *index, struct index_region *region, size_t end)
{
	size_t cell_count = ((region->end - region->start) >> index->granule_shift >> 6) + 1;
	region->cells = NEW_ARRAY(struct index_cell, cell_count);
#pragma omp parallel for if (end - region->first_object >= FEWEST_FOR_THREADS)
	for (size_t from = region->first_object; from < end; from += OBJECTS_IN_TASK)
		mark_starts(*index->objects, index->granule_shift, *region,
		            (struct range){
				    next_cell_start(index, region, (struct range){from, end}),
				    next_cell_start(index, region, (struct range){from + OBJECTS_IN_TASK, end})});
	uint32_t before = region->first_object;
	for (size_t i = 0; i < cell_count; i++) {
		region->cells[i].objects_before = before;
		before += __builtin_popcountll(region->cells[i].starts);
	}
}

/** Whether each of AT_ONCE objects is small, and lies soon after the one before. Adds their starts to *bits. */
static bool are_close(const struct blocks *objects, size_t first, uint64_t *bits)
{
	const uint32_t *offsets = objects->offsets + first - 1;
	const uint16_t *sizes = objects->sizes + first - 1;
	const char *zones = (const char *)objects->zone_of.items + ((first - 1) << objects->zone_of.shift);
	uint32_t gaps = 0, starts = 0, is_unusual = sizes[AT_ONCE] == UNUSUAL_SIZE;
	for (size_t i = 0; i < AT_ONCE; i++) { // the compiler makes this a vector loop
		gaps |= offsets[i + 1] - offsets[i] - sizes[i];
		starts |= offsets[i + 1];
		is_unusual |= sizes[i] == UNUSUAL_SIZE;
	}
	*bits |= starts;
	return gaps < LARGE && !is_unusual &&
	       memcmp(zones, zones + (1U << objects->zone_of.shift), AT_ONCE << objects->zone_of.shift) == 0;
}

/** Sets the bits of the objects that begin a region. Returns all bits that any start has, and 1 for an overlap. */
static uint64_t find_region_starts(const struct blocks *objects, uint64_t *begins_region)
{
	uint64_t bits = 0;
#pragma omp parallel for reduction(| : bits) if (objects->count >= FEWEST_FOR_THREADS)
	for (size_t from = 0; from < objects->count; from += AT_ONCE) {
		if (from && from + AT_ONCE <= objects->count && are_close(objects, from, &bits))
			continue;
		uint64_t end = from ? block_end(objects, from - 1) : 0,
			 span = from ? block_span(objects, from - 1) : LARGE;
		for (size_t object = from; object < min_u64(from + AT_ONCE, objects->count); object++) {
			uint64_t start = block_start(objects, object), earlier_span = span;
			span = block_span(objects, object);
			if ((earlier_span | span | (start - end)) >= LARGE)
				bitmap_set(begins_region, object);
			bits |= start | (start < end);
			end = start + span;
		}
	}
	return bits;
}

bool address_index_build(struct address_index *index, const struct blocks *objects, unsigned word_size)
{
	AUTO_FREE uint64_t *begins_region = bitmap_new(objects->count);
	*index = (struct address_index){
		.objects = objects,
		.word_shift = __builtin_ctz(word_size),
		.granule_shift = __builtin_ctzll(find_region_starts(objects, begins_region) | LARGEST_GRANULE)};
	if (index->granule_shift < index->word_shift)
		return false;
	for (size_t first = 0, end; first < objects->count; first = end) {
		end = bitmap_next(begins_region, objects->count, first + 1);
		struct index_region region = {.start = block_start(objects, first),
		                              .end = block_end(objects, end - 1),
		                              .first_object = first};
		if (end - first > 1)
			fill_region(index, &region, end);
		vector_push(&index->regions, region);
		index->lowest = block_start(objects, 0);
		index->breadth = region.end - index->lowest;
	}
	return true;
}

void address_index_free(struct address_index *index)
{
	vector_each(region, &index->regions)
		free(region->cells);
	vector_free(&index->regions);
}
