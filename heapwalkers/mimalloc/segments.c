// mimalloc 2. Memory comes in aligned segments, each of which begins with a header and a record for each of its
// slices. The first record of a run of slices gives its length, and describes the page if the run is one.
#include "heapwalkers/mimalloc/mimalloc.h"

enum {
	SEGMENT_ALIGNMENT = 32 << 20,
	FIRST_TAIL_OFFSET = 128,
	LAST_TAIL_OFFSET = 448,
	LARGEST_RECORD = 96,
	THREAD_DATA_SIZE = 8 << 10, // at least: the mapping for a thread's own heap
};

/** How a header ends, just before the records. What comes before it differs in nearly every release. */
struct header_tail {
	uint64_t slices, header_slices;
	uint32_t is_huge, padding;
	uint64_t records, thread;
};

struct segment {
	uint64_t start, end;
	uint64_t first_record;
	struct header_tail tail;
};

typedef VECTOR(struct segment) segment_vector;

/** Offsets in a record. */
struct layout {
	unsigned size;
	unsigned used, block_size, heads[PAGE_LISTS], owner;
	/** The gap before a page's first block; NULL if the record has that block's address. */
	uint64_t (*first_block_gap)(uint64_t block_size);
};

enum { RECORD_CAPACITY = 10, RECORD_RESERVED = 12, RECORD_FLAGS = 14, RECORD_FIRST_BLOCK = 48 };

static uint64_t gap_of_2_1_0(uint64_t block_size)
{
	if (block_size <= 64)
		return 3 * block_size;
	return block_size <= 512 ? block_size : 0;
}

static uint64_t gap_of_2_0_9(uint64_t block_size)
{
	return block_size <= 1024 ? 384 : 0;
}

static uint64_t gap_of_2_0_5(uint64_t block_size)
{
	return block_size <= 1024 ? 128 : 0;
}

static const struct layout layouts[] = {
	{96, 32, 40, {16, 24, 56}, 64},
	{80, 24, 28, {16, 32, 40}, 48, gap_of_2_1_0},
	{96, 24, 28, {16, 32, 40}, 48, gap_of_2_1_0}, // the copy in a free-threaded CPython
	{80, 24, 28, {16, 32, 40}, 48, gap_of_2_0_9},
	{80, 24, 28, {16, 32, 40}, 48, gap_of_2_0_5},
};

static bool is_header_tail(const struct header_tail *tail)
{
	bool is_full_size = tail->records == 512 || tail->records == 1024;
	if (tail->is_huge > 1 || !tail->header_slices || tail->header_slices >= tail->records)
		return false;
	if (!tail->is_huge) // a secure build has a guard in place of the last slice
		return (tail->slices == 512 || tail->slices == 1024) && tail->slices - tail->records <= 1;
	return tail->records == tail->slices || (is_full_size && tail->slices > tail->records);
}

static bool read_header_tail(const struct snapshot *snapshot, uint64_t address, struct header_tail *ret)
{
	if (!snapshot_read(snapshot, address, ret, sizeof *ret))
		return false;
	if (!is_header_tail(ret)) // early releases have the last two the other way round
		*ret = (struct header_tail){.slices = ret->slices,
		                            .header_slices = ret->header_slices,
		                            .is_huge = ret->is_huge,
		                            .records = ret->thread,
		                            .thread = ret->records};
	return is_header_tail(ret);
}

static void try_segment(const struct snapshot *snapshot, uint64_t start, segment_vector *ret)
{
	for (uint64_t at = start + FIRST_TAIL_OFFSET; at <= start + LAST_TAIL_OFFSET; at += 8) {
		struct header_tail tail;
		if (read_header_tail(snapshot, at, &tail) &&
		    snapshot_word(snapshot, at + sizeof tail) == tail.header_slices &&
		    is_mapped_array(snapshot, start, tail.slices, SLICE)) {
			vector_push(ret, (struct segment){.start = start,
			                                  .end = start + tail.slices * SLICE,
			                                  .first_record = at + sizeof tail,
			                                  .tail = tail});
			return;
		}
	}
}

static void decode_page(const struct layout *layout, const uint8_t *record, struct mimalloc_page *page)
{
	page->block_size = load_number(record + layout->block_size, layout->first_block_gap ? 4 : 8);
	page->used = load_number(record + layout->used, 2);
	page->capacity = load_number(record + RECORD_CAPACITY, 2);
	page->reserved = load_number(record + RECORD_RESERVED, 2);
	page->owner = load_number(record + layout->owner, 8);
	page->has_aligned = record[RECORD_FLAGS] & PAGE_HAS_ALIGNED;
	for (unsigned list = 0; list < PAGE_LISTS; list++) {
		page->head_offsets[list] = layout->heads[list];
		page->heads[list] = align_down(load_number(record + layout->heads[list], 8), 4);
	}
	page->first_block = layout->first_block_gap ? page->start + layout->first_block_gap(page->block_size)
	                                            : load_number(record + RECORD_FIRST_BLOCK, 8);
	if (layout->first_block_gap && page->block_size >= UINT64_C(1) << 31) // too large for its field
		page->block_size = page->end - page->first_block;
}

/** Appends each run of slices; a free one has no block size. Stops at the first record that cannot be right. */
static void read_runs(const struct snapshot *snapshot, const struct segment *segment, const struct layout *layout,
                      mimalloc_page_vector *ret)
{
	for (uint64_t slice = segment->tail.header_slices; slice < segment->tail.records;) {
		uint8_t record[LARGEST_RECORD];
		uint64_t address = segment->first_record + slice * layout->size,
			 start = segment->start + slice * SLICE;
		uint64_t count =
			snapshot_read(snapshot, address, record, layout->size) ? load_number(record, 8) : 0;
		if (!count || count > segment->tail.slices - slice)
			return;
		decode_page(layout, record,
		            vector_push(ret, (struct mimalloc_page){.start = start,
		                                                    .end = start + count * SLICE,
		                                                    .record = address}));
		slice += count;
	}
}

static bool confirms_layout(const struct mimalloc_page *run)
{
	return run->block_size && mimalloc_page_is_sound(run) &&
	       run->reserved == (run->end - run->first_block) / run->block_size;
}

/** The layout under which most pages make sense; NULL unless that is more than half of them. */
static const struct layout *choose_layout(const struct snapshot *snapshot, const segment_vector *segments)
{
	const struct layout *best = NULL;
	size_t best_score = 0;
	mimalloc_page_vector runs = {0};
	for (const struct layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
		size_t score = 0, pages = 0;
		runs.count = 0;
		vector_each(segment, segments)
			read_runs(snapshot, segment, layout, &runs);
		vector_each(run, &runs) {
			pages += run->block_size != 0;
			score += confirms_layout(run);
		}
		if (score > best_score && 2 * score > pages) {
			best = layout;
			best_score = score;
		}
	}
	vector_free(&runs);
	return best;
}

// A heap repeats its thread's id, which tells where its list is: near the front or, in older releases, at the back.
static void add_owner(struct mimalloc *mimalloc, uint64_t owner, uint64_t thread)
{
	static const unsigned list_offsets[] = {8, 2840};
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	for (const unsigned *offset = list_offsets; offset < list_offsets + LENGTH(list_offsets); offset++) {
		if (!thread || snapshot_word(snapshot, owner + *offset + 8) != thread)
			continue;
		vector_push(&mimalloc->delayed_lists, owner + *offset);
		if (owner % SMALLEST_PAGE == 0 && !program_module_at(mimalloc->heap->program, owner) &&
		    is_mapped_array(snapshot, owner, 1, THREAD_DATA_SIZE))
			vector_push(&mimalloc->metadata, (struct range){owner, owner + THREAD_DATA_SIZE});
		return;
	}
}

/** Returns where the next segment can begin. */
static uint64_t add_segment(struct mimalloc *mimalloc, const struct segment *segment, const struct layout *layout,
                            struct map *owners)
{
	mimalloc_page_vector runs = {0};
	size_t pages_before = mimalloc->pages.count;
	read_runs(mimalloc->heap->snapshot, segment, layout, &runs);
	vector_each(run, &runs) {
		if (run->block_size)
			vector_push(&mimalloc->pages, *run);
		if (run->block_size && run->owner && map_claim(owners, run->owner))
			add_owner(mimalloc, run->owner, segment->tail.thread);
	}
	// A segment without pages was given up, and newer ones may lie in it.
	bool is_live = mimalloc->pages.count > pages_before;
	uint64_t end = is_live ? segment->end : min_u64(segment->end, segment->start + SEGMENT_ALIGNMENT);
	vector_push(&mimalloc->arenas, (struct range){segment->start, end});
	if (is_live) {
		uint64_t held_from = segment->start;
		vector_each(run, &runs) {
			if (!run->block_size) {
				vector_push(&mimalloc->held, (struct range){held_from, run->start});
				held_from = run->end;
			}
		}
		vector_push(&mimalloc->held, (struct range){held_from, end});
	}
	vector_free(&runs);
	return end;
}

// An arena's record has its start, its length in segments, and the words of a bitmap of those.
static void try_arena(struct mimalloc *mimalloc, uint64_t address)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	struct {
		uint64_t start, segments, words;
	} arena;
	if (snapshot_read(snapshot, address, &arena, sizeof arena) && arena.start % SEGMENT_ALIGNMENT == 0 &&
	    arena.words == (arena.segments + 63) / 64 &&
	    is_mapped_array(snapshot, arena.start, arena.segments, SEGMENT_ALIGNMENT))
		vector_push(&mimalloc->arenas,
		            (struct range){arena.start, arena.start + arena.segments * SEGMENT_ALIGNMENT});
}

static void find_arenas(struct mimalloc *mimalloc)
{
	vector_each(module, &mimalloc->heap->program->modules) {
		struct word_cursor word = {.snapshot = mimalloc->heap->snapshot, .rest = module_statics(module)};
		while (word_cursor_next(&word)) {
			if (word.value % 8)
				continue;
			try_arena(mimalloc, word.value + 8);
			try_arena(mimalloc, word.value + 32); // since 2.1.2
		}
	}
}

enum mimalloc_finding mimalloc_read_version_2(struct mimalloc *mimalloc)
{
	const struct snapshot *snapshot = mimalloc->heap->snapshot;
	u64_vector places = {0};
	segment_vector segments = {0};
	find_aligned_addresses(snapshot, SEGMENT_ALIGNMENT, &places);
	vector_each(place, &places)
		try_segment(snapshot, *place, &segments);
	const struct layout *layout = choose_layout(snapshot, &segments);
	enum mimalloc_finding finding = segments.count ? MIMALLOC_UNKNOWN : MIMALLOC_ABSENT;
	if (layout) {
		struct map owners = {0};
		uint64_t next = 0;
		vector_each(segment, &segments)
			if (segment->start >= next)
				next = add_segment(mimalloc, segment, layout, &owners);
		map_free(&owners);
		find_arenas(mimalloc);
		finding = MIMALLOC_READ;
	}
	vector_free(&places);
	vector_free(&segments);
	return finding;
}
