#include "base/ranges.h"

#include "base/numbers.h"

int ranges_compare(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;
	return COMPARE(a[0], b[0]) ?: COMPARE(b[1], a[1]);
}

size_t ranges_drop_overlaps(void *items, size_t count, size_t stride)
{
	if (count)
		qsort(items, count, stride, ranges_compare);
	size_t kept = 0;
	uint64_t covered = 0;
	for (size_t i = 0; i < count; i++) {
		const uint64_t *bounds = (const uint64_t *)((char *)items + i * stride);
		if (bounds[0] < covered || bounds[0] >= bounds[1])
			continue;
		covered = bounds[1];
		memmove((char *)items + kept++ * stride, bounds, stride);
	}
	return kept;
}

void ranges_append(range_vector *ranges, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	if (ranges->count && vector_last(ranges)->end == start)
		vector_last(ranges)->end = end;
	else
		vector_push(ranges, (struct range){start, end});
}

void ranges_merge(range_vector *ranges)
{
	ranges_sort(ranges);
	size_t kept = 0;
	vector_each(range, ranges) {
		if (kept && range->start <= ranges->items[kept - 1].end)
			ranges->items[kept - 1].end = max_u64(ranges->items[kept - 1].end, range->end);
		else if (range->start < range->end)
			ranges->items[kept++] = *range;
	}
	ranges->count = kept;
}

uint64_t ranges_overlap(const range_vector *ranges, uint64_t start, uint64_t end)
{
	uint64_t bytes = 0;
	if (start >= end)
		return 0;
	for (size_t i = ranges_index(ranges, start); i < ranges->count && ranges->items[i].start < end; i++)
		bytes += min_u64(ranges->items[i].end, end) - max_u64(ranges->items[i].start, start);
	return bytes;
}

bool ranges_next_gap(const range_vector *ranges, struct range *rest, struct range *ret)
{
	size_t i = ranges_index(ranges, rest->start);
	while (i < ranges->count && ranges->items[i].start <= rest->start)
		rest->start = ranges->items[i++].end;
	if (rest->start >= rest->end)
		return false;
	*ret = (struct range){rest->start,
	                      i < ranges->count ? min_u64(ranges->items[i].start, rest->end) : rest->end};
	rest->start = ret->end;
	return true;
}
