// The heap's pages, and the objects on them.
#include "heapwalkers/common/search.h"

#include "heapwalkers/v8/v8.h"

enum { LONGEST_PAGE_HEADER = 64 << 10, SMALLEST_ISOLATE = 16 << 10, IS_FROM_PAGE = 8, IS_TO_PAGE = 16 };

/** Where a page's flags are, and its heap and bounds. From V8 13 those lie in a record that it points at. */
static const struct {
	uint8_t flags, record, heap, start, end;
} page_layouts[] = {
	{.flags = 8, .heap = 16, .start = 24, .end = 32},
	{.flags = 0, .heap = 24, .start = 32, .end = 40},
	{.flags = 0, .record = 8, .heap = 64, .start = 72, .end = 56},
};

// The pages of constants that all isolates share have no heap. They are left out, as V8 leaves them out of its
// totals.
static void try_page(struct v8 *v8, uint64_t address)
{
	struct reader *memory = &v8->reader.memory;
	const struct snapshot *snapshot = v8->heap->snapshot;
	for (size_t i = 0; i < LENGTH(page_layouts); i++) {
		uint64_t record =
			page_layouts[i].record ? read_u64(memory, address + page_layouts[i].record) : address;
		struct page page = {.start = read_u64(memory, record + page_layouts[i].start),
		                    .end = read_u64(memory, record + page_layouts[i].end)};
		if (page.start <= address || page.start - address > LONGEST_PAGE_HEADER ||
		    (page.start | page.end) % WORD || page.end <= page.start ||
		    !snapshot_is_mapped(snapshot, address, page.end))
			continue;
		uint64_t heap = read_u64(memory, record + page_layouts[i].heap);
		if (!heap && page.end - address <= V8_PAGE)
			heap_exclude(v8->heap, address, align_up(page.end, SMALLEST_PAGE));
		struct range isolate = heap_outer_block(v8->heap, heap);
		if (isolate.end - isolate.start < SMALLEST_ISOLATE)
			continue;
		uint64_t flags = read_u64(memory, address + page_layouts[i].flags);
		const struct mapping *mapping = ranges_find(&snapshot->mappings, page.start);
		page.is_evacuated = flags & IS_FROM_PAGE;
		page.space = page.end - address > V8_PAGE          ? SPACE_LARGE
		             : flags & (IS_FROM_PAGE | IS_TO_PAGE) ? SPACE_NEW
		             : mapping->flags & MAPPING_EXECUTE    ? SPACE_CODE
		                                                   : SPACE_OLD;
		vector_push(&v8->pages, page);
		vector_push(&v8->isolates, isolate);
		return;
	}
}

void v8_find_pages(struct v8 *v8)
{
	u64_vector aligned = {0};
	find_aligned_addresses(v8->heap->snapshot, V8_PAGE, &aligned);
	vector_each(address, &aligned)
		try_page(v8, *address);
	vector_free(&aligned);
	ranges_make_disjoint(&v8->pages);
	ranges_make_disjoint(&v8->isolates);
	vector_each(page, &v8->pages) {
		page->sure = bitmap_new(V8_PAGE / WORD);
		page->unsure = bitmap_new(V8_PAGE / WORD);
		map_put(&v8->pages_by_number, page->start / V8_PAGE, page - v8->pages.items + 1);
	}
}

/** The next start of an object in the bitmap, from that address on; or the end of the page. */
static uint64_t next_start(const struct page *page, const uint64_t *starts, uint64_t from)
{
	uint64_t base = align_down(page->start, V8_PAGE),
		 bit = bitmap_next(starts, V8_PAGE / WORD, (from - base) / WORD);
	return bit < V8_PAGE / WORD ? base + bit * WORD : page->end;
}

static void add_free(struct heap *heap, uint64_t start, uint64_t end)
{
	if (heap->free_ranges.count && vector_last(&heap->free_ranges)->end == start)
		vector_last(&heap->free_ranges)->end = end;
	else
		heap_add_free(heap, start, end - start, 1);
}

// In what is no object, such as the remains of one that was moved, a field that points at a map looks like the
// start of one. But no other object follows that.
static bool is_followed_by_object(struct v8_reader *reader, uint64_t end, uint64_t limit)
{
	return end == limit || v8_object(reader, end + STRONG_TAG).class;
}

// Between the reachable objects lie garbage and free space. In the new space we cannot tell those apart, as it is
// not cleared before it is used again, so there all counts as the collector's overhead.
static void report_page(struct v8 *v8, const struct page *page)
{
	struct v8_reader *reader = &v8->reader;
	uint64_t next_sure = page->start, next_unsure = page->start;
	bool is_in_step = true; // the last step ended where an object did
	for (uint64_t at = page->start, size; at < page->end; at += size) {
		if (next_sure <= at)
			next_sure = next_start(page, page->sure, at + WORD);
		if (next_unsure <= at)
			next_unsure = next_start(page, page->unsure, at + WORD);
		uint64_t bit = at % V8_PAGE / WORD, limit = min_u64(next_sure, next_unsure);
		bool is_reached = at / V8_PAGE == page->start / V8_PAGE &&
		                  (bitmap_get(page->sure, bit) || bitmap_get(page->unsure, bit));
		bool is_read = is_reached ||
		               (page->space != SPACE_NEW && (page->space != SPACE_LARGE || at == page->start));
		struct v8_object object = v8_object(reader, is_read ? at + STRONG_TAG : 0);
		size = object.class ? v8_size(reader, object, is_reached ? next_sure : limit) : 0;
		bool is_free = size && (has_shape(object, SHAPE_FILLER) || has_shape(object, SHAPE_FREE_SPACE));
		bool is_doubtful = !is_reached && !is_in_step && page->space == SPACE_OLD; // code has padding
		if (size && !is_free && is_doubtful && !is_followed_by_object(reader, at + size, limit))
			size = 0;
		is_in_step = size;
		if (size && !is_free) {
			heap_add_block(v8->heap, at, size, 0);
			if (is_reached)
				vector_push(&v8->reached, at);
			continue;
		}
		if (!size)
			size = is_read && page->space != SPACE_LARGE ? WORD : limit - at;
		if (page->space != SPACE_NEW)
			add_free(v8->heap, at, at + size);
	}
}

void v8_report_pages(struct v8 *v8)
{
	static const char *const names[SPACE_COUNT] = {"new space", "old space", "code space", "large objects"};
	for (int space = 0; space < SPACE_COUNT; space++)
		heap_add_arena(v8->heap, (struct arena){.name = names[space]});
	vector_each(page, &v8->pages) {
		heap_add_space(v8->heap, page->space, align_down(page->start, V8_PAGE),
		               align_up(page->end, SMALLEST_PAGE));
		report_page(v8, page);
	}
}
