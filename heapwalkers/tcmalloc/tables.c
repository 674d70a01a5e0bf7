// Finds tcmalloc's static tables. Each leads to the next: the sizes tell how many central lists there are, and a
// span on one of those tells the page map from other arrays of pointers.
#include "heapwalkers/tcmalloc/tcmalloc.h"

enum { LARGEST_CLASS = 256 << 10, FEWEST_CLASSES = 40, SMALLEST_PAGE_SHIFT = 12 };

// Each class's number of pages comes after the sizes, and that of the largest gives the size of a page.
static bool read_page_shift(const struct snapshot *snapshot, uint64_t table, struct size_classes *classes)
{
	static const unsigned capacities[] = {96, MAX_CLASSES}; // the second since 2.8
	for (const unsigned *capacity = capacities; capacity < capacities + LENGTH(capacities); capacity++) {
		uint64_t pages = align_up(table + 4 * (uint64_t)*capacity, 8);
		uint64_t last = snapshot_word(snapshot, pages + 8 * (uint64_t)(classes->count - 1));
		if (classes->count > *capacity || snapshot_word(snapshot, pages) ||
		    !snapshot_word(snapshot, pages + 8) || __builtin_popcountll(last) != 1 ||
		    last > LARGEST_CLASS >> SMALLEST_PAGE_SHIFT)
			continue;
		classes->capacity = *capacity;
		classes->page_shift = __builtin_ctzll(LARGEST_CLASS / last);
		return true;
	}
	return false;
}

static bool read_classes(const struct snapshot *snapshot, uint64_t table, struct size_classes *ret)
{
	if (!snapshot_read(snapshot, table, ret->sizes, sizeof ret->sizes) || ret->sizes[0])
		return false;
	unsigned last = 0;
	while (last + 1 < MAX_CLASSES && ret->sizes[last + 1] > ret->sizes[last] && ret->sizes[last + 1] % 8 == 0)
		last++;
	ret->count = last + 1;
	return last >= FEWEST_CLASSES && ret->sizes[last] == LARGEST_CLASS && read_page_shift(snapshot, table, ret);
}

bool tcmalloc_find_classes(struct tcmalloc *tcmalloc)
{
	const struct snapshot *snapshot = tcmalloc->heap->snapshot;
	// The sizes begin 0, 8, 16, and have 4 bytes each.
	for (struct word_cursor word = {.snapshot = snapshot, .rest = tcmalloc->statics};
	     word_cursor_next(&word);) {
		bool is_second = word.value == (UINT64_C(16) << 32 | 8);
		if ((is_second || word.value == UINT64_C(8) << 32) &&
		    read_classes(snapshot, word.address - (is_second ? 4 : 0), &tcmalloc->classes))
			return true;
	}
	return false;
}

static bool are_central_lists(const struct tcmalloc *tcmalloc, uint64_t address)
{
	for (uint64_t size_class = 0; size_class < tcmalloc->classes.count; size_class++)
		if (snapshot_word(tcmalloc->heap->snapshot, address + size_class * CENTRAL_SIZE + CENTRAL_CLASS) !=
		    size_class)
			return false;
	return true;
}

static uint64_t find_central_lists(const struct tcmalloc *tcmalloc)
{
	for (struct word_cursor word = {.snapshot = tcmalloc->heap->snapshot, .rest = tcmalloc->statics};
	     word_cursor_next(&word);) {
		uint64_t address = word.address - CENTRAL_CLASS - CENTRAL_SIZE;
		if (word.value == 1 && are_central_lists(tcmalloc, address))
			return address;
	}
	return 0;
}

/** The record of some span that is cut into blocks, or 0. */
static uint64_t find_span(const struct tcmalloc *tcmalloc)
{
	static const unsigned rings[] = {CENTRAL_FULL_SPANS, CENTRAL_PARTIAL_SPANS};
	for (uint64_t size_class = 1; size_class < tcmalloc->classes.count; size_class++) {
		for (const unsigned *ring = rings; ring < rings + LENGTH(rings); ring++) {
			uint64_t head = tcmalloc->central_lists + size_class * CENTRAL_SIZE + *ring;
			uint64_t first =
				snapshot_word(tcmalloc->heap->snapshot, head + offsetof(struct span, next));
			if (first != head)
				return first;
		}
	}
	return 0;
}

static uint64_t find_page_map(const struct tcmalloc *tcmalloc, uint64_t span)
{
	const struct snapshot *snapshot = tcmalloc->heap->snapshot;
	uint64_t page = snapshot_word(snapshot, span), bits = tcmalloc_leaf_bits(tcmalloc);
	for (struct word_cursor word = {.snapshot = snapshot, .rest = tcmalloc->statics};
	     word_cursor_next(&word);) {
		uint64_t root = word.address - 8 * (page >> bits);
		if (root >= tcmalloc->statics.start &&
		    root + 8 * tcmalloc_leaf_count(tcmalloc) <= tcmalloc->statics.end &&
		    snapshot_word(snapshot, word.value + 8 * low_bits(page, bits)) == span)
			return root;
	}
	return 0;
}

bool tcmalloc_find_tables(struct tcmalloc *tcmalloc)
{
	tcmalloc->central_lists = find_central_lists(tcmalloc);
	uint64_t span = tcmalloc->central_lists ? find_span(tcmalloc) : 0;
	tcmalloc->page_map = span ? find_page_map(tcmalloc, span) : 0;
	return tcmalloc->page_map;
}
