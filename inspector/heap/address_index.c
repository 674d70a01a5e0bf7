#include "heap/address_index.h"

/** A gap or an object of this size ends a region. */
enum { LARGE = 1 << 20 };

static void fill_region(const struct address_index *index, struct index_region *region, size_t end_object)
{
	if (end_object - region->first_object == 1)
		return;
	size_t cell_count = ((region->end - region->start) >> index->word_shift >> 6) + 1;
	region->cells = NEW_ARRAY(struct index_cell, cell_count);
	struct index_cell *cells = region->cells;
	const uint64_t *starts = index->objects->starts;
	uint64_t base = region->start, bits = 0, last = 0; // kept out of memory, which is twice as fast
	for (size_t object = region->first_object, shift = index->word_shift; object < end_object; object++) {
		uint64_t word = (starts[object] - base) >> shift;
		bits = (bits & -(uint64_t)(word / 64 == last)) | UINT64_C(1) << word % 64;
		last = word / 64;
		cells[last].starts = bits;
	}
	uint32_t before = region->first_object;
	for (size_t i = 0; i < cell_count; i++) {
		region->cells[i].objects_before = before;
		before += __builtin_popcountll(region->cells[i].starts);
	}
}

void address_index_build(struct address_index *index, const struct blocks *objects, unsigned word_size)
{
	*index = (struct address_index){.objects = objects, .word_shift = __builtin_ctz(word_size)};
	for (size_t next = 0; next < objects->count;) {
		struct index_region region = {
			.start = objects->starts[next], .end = block_end(objects, next), .first_object = next};
		bool is_alone = region.end - region.start >= LARGE;
		for (next++; !is_alone && next < objects->count && objects->sizes[next] < LARGE &&
		             objects->starts[next] - region.end < LARGE;
		     next++)
			region.end = objects->starts[next] + objects->sizes[next];
		fill_region(index, &region, next);
		vector_push(&index->regions, region);
		index->lowest = objects->starts[0];
		index->breadth = region.end - index->lowest;
	}
}

void address_index_free(struct address_index *index)
{
	vector_each(region, &index->regions)
		free(region->cells);
	vector_free(&index->regions);
}
