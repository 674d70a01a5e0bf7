// Where an aligned block begins. If no size class has the alignment that is asked for, mimalloc takes a larger
// block, and returns the first aligned address in it. It marks the page, but records neither block nor address.
//
// So in a marked page we ask the program's pointers. A block begins at the lowest address that is pointed at, if
// some alignment would have led there. The bytes before that become overhead. They are then not searched, which
// must never make a false leak: a block stays whole if they hold a pointer.
//
// One word is a special case. Most versions leave the free list's link in the first word of a block that they hand
// out, and so in those bytes. A pointer from there to a block of the same page counts only if its holder is whole.
#include "heapwalkers/mimalloc/mimalloc.h"

#include "base/bitmap.h"

enum { FILTER_BITS = 1 << 16, LEAST_ALIGNMENT = 32 };

struct inquiry {
	struct slabs *slabs;
	const struct snapshot *snapshot;
	VECTOR(struct slab) marked;
	uint64_t *may_be_marked; // a bitmap, by the low bits of a slice's number
	range_vector spaces;
	uint32_t *lowest; // by block: 1 + the lowest offset that is pointed at; or 0
};

static bool is_link(const struct slab *slab, uint64_t holder, uint64_t value)
{
	return slab_has_block_at(slab, holder) && slab_has_block_at(slab, value);
}

// Free blocks and mimalloc's own records are not.
static bool is_programs_memory(const struct inquiry *inquiry, uint64_t address)
{
	const struct slab *slab = ranges_find(&inquiry->slabs->list, address);
	return slab ? slabs_is_used(inquiry->slabs, slab_block_number(slab, address))
	            : !ranges_find(&inquiry->spaces, address);
}

static void note_pointer(struct inquiry *inquiry, uint64_t holder, uint64_t value)
{
	const struct slab *slab = ranges_find(&inquiry->marked, value);
	if (!slab)
		return;
	uint32_t *lowest = &inquiry->lowest[slab_block_number(slab, value)];
	uint64_t offset = (value - slab->start) % slab->block_size;
	if (offset + 1 < (*lowest ? *lowest : UINT32_MAX) && !is_link(slab, holder, value) &&
	    is_programs_memory(inquiry, holder))
		*lowest = offset + 1;
}

static void note_pointers(struct inquiry *inquiry)
{
	vector_each(mapping, &inquiry->snapshot->mappings) {
		struct word_cursor word = {.snapshot = inquiry->snapshot, .rest = {mapping->start, mapping->end}};
		while (mapping->flags & MAPPING_WRITE && word_cursor_next(&word))
			if (bitmap_get(inquiry->may_be_marked, word.value / SLICE % FILTER_BITS))
				note_pointer(inquiry, word.address, word.value);
	}
}

static bool is_first_aligned(uint64_t start, uint64_t address)
{
	uint64_t alignment = address & -address;
	return alignment >= LEAST_ALIGNMENT && address - start < alignment;
}

static bool holds_pointer(const struct inquiry *inquiry, const struct slab *slab, struct range range)
{
	for (struct word_cursor word = {.snapshot = inquiry->snapshot, .rest = range}; word_cursor_next(&word);) {
		if (is_link(slab, word.address, word.value)) {
			size_t target = slab_block_number(slab, word.value);
			if (slabs_is_used(inquiry->slabs, target) && !inquiry->lowest[target])
				return true; // it may be all that holds the target
		} else if (ranges_find(&inquiry->snapshot->mappings, word.value)) {
			return true;
		}
	}
	return false;
}

static void choose_beginnings(const struct inquiry *inquiry, const struct slab *slab)
{
	size_t block = slab->first_block;
	for (uint64_t start = slab->start; start < slab->end; start += slab->block_size, block++) {
		struct range front = {start, start + inquiry->lowest[block] - 1};
		if (front.start < front.end && is_first_aligned(start, front.end) &&
		    !holds_pointer(inquiry, slab, front))
			inquiry->slabs->skipped[block] = front.end - start;
	}
}

// The link of a whole block may be the program's own, so its target stays whole too.
static void follow_links(const struct inquiry *inquiry, const struct slab *slab)
{
	uint32_t *skipped = inquiry->slabs->skipped;
	size_t block = slab->first_block;
	for (uint64_t start = slab->start; start < slab->end; start += slab->block_size, block++) {
		if (skipped[block] || !slabs_is_used(inquiry->slabs, block))
			continue;
		for (uint64_t next = snapshot_word(inquiry->snapshot, start);
		     slab_has_block_at(slab, next) && skipped[slab_block_number(slab, next)];
		     next = snapshot_word(inquiry->snapshot, next))
			skipped[slab_block_number(slab, next)] = 0;
	}
}

static void prepare(struct inquiry *inquiry)
{
	struct slabs *slabs = inquiry->slabs;
	inquiry->may_be_marked = bitmap_new(FILTER_BITS);
	vector_each(slab, &inquiry->marked) {
		uint64_t first = slab->start / SLICE, last = min_u64((slab->end - 1) / SLICE, first + FILTER_BITS);
		for (uint64_t slice = first; slice <= last; slice++)
			bitmap_set(inquiry->may_be_marked, slice % FILTER_BITS);
	}
	vector_each(space, &slabs->heap->spaces)
		vector_push(&inquiry->spaces, (struct range){space->start, space->end});
	ranges_merge(&inquiry->spaces);
	inquiry->lowest = NEW_ARRAY(uint32_t, slabs->block_count);
	slabs->skipped = NEW_ARRAY(uint32_t, slabs->block_count);
}

void mimalloc_find_aligned(const struct mimalloc *mimalloc, struct slabs *slabs)
{
	struct inquiry inquiry = {.slabs = slabs, .snapshot = mimalloc->heap->snapshot};
	vector_each(slab, &slabs->list)
		if (mimalloc->pages.items[slab->record].has_aligned)
			vector_push(&inquiry.marked, *slab);
	if (!inquiry.marked.count)
		return;
	prepare(&inquiry);
	note_pointers(&inquiry);
	vector_each(slab, &inquiry.marked) {
		choose_beginnings(&inquiry, slab);
		follow_links(&inquiry, slab);
	}
	vector_free(&inquiry.marked);
	vector_free(&inquiry.spaces);
	free(inquiry.may_be_marked);
	free(inquiry.lowest);
}
