// Choosing objects, and parts of large ones, to look at. The choices look random, so that they do not fall in step
// with a pattern in the heap, but they are the same on every run.
#include "descriptions/describer.h"

struct sample sample_of(const uint32_t *objects, size_t count)
{
	struct sample sample = {.count = min_u64(count, SAMPLE_SIZE)};
	for (size_t i = 0; i < sample.count; i++) {
		size_t first = i * count / sample.count, end = (i + 1) * count / sample.count;
		sample.objects[i] = objects[first + hash_number(i + 1) % (end - first)];
	}
	return sample;
}

size_t object_read(const struct graph *graph, uint32_t object, uint64_t offset, uint8_t *ret, size_t size)
{
	uint64_t span = graph_span(graph, object);
	size = min_u64(size, span - min_u64(offset, span));
	return graph_read(graph, object, offset, ret, size) ? size : 0;
}

uint64_t object_window(const struct graph *graph, uint32_t object, size_t size, size_t turn)
{
	uint64_t span = graph_span(graph, object);
	return span <= size ? 0 : align_down(hash_number(turn + 1) % (span - size), sizeof(uint64_t));
}

bool is_address(const struct graph *graph, uint64_t value)
{
	const mapping_vector *mappings = &graph->heaps->snapshot->mappings;
	return mappings->count && value >= mappings->items[0].start && value < vector_last(mappings)->end &&
	       ranges_find(mappings, value);
}
