#include "heapwalkers/common/spaces.h"

void add_held_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end)
{
	heap_add_space(heap, arena, start, end);
	heap->arenas.items[arena].system_bytes += end - start;
}

void add_idle_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end)
{
	range_vector resident = {0};
	heap_add_space(heap, arena, start, end);
	snapshot_resident_ranges(heap->snapshot, (struct range){start, end}, &resident);
	vector_each(range, &resident) {
		heap_add_free(heap, range->start, range->end - range->start, 1);
		heap->arenas.items[arena].system_bytes += range->end - range->start;
	}
	vector_free(&resident);
}
