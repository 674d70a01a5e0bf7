// Walking a run from chunk to chunk. After a damaged header the walk looks for the next place from which the sizes
// make sense again. The bytes in between become one block, so that what they point at is not taken for a leak.
#include "heapwalkers/glibc/glibc.h"

#include <inttypes.h>

enum { CHUNKS_TO_TRUST = 6, PREFETCH_AHEAD = 1024 };

/** Past the headers that close a run, if they are at `chunk`; else 0. */
static uint64_t after_fenceposts(struct glibc *glibc, uint64_t chunk, uint64_t end)
{
	uint64_t header = glibc->header_size;
	if (chunk_size(glibc, chunk) != header)
		return 0;
	uint64_t second = chunk_size(glibc, chunk + header);
	if (second == header && chunk_size(glibc, chunk + 2 * header) == header && chunk + 3 * header <= end)
		return chunk + 3 * header; // what was left of the top chunk was no larger than a fencepost
	return second == header || (!second && end - chunk <= 4 * header) ? chunk + 2 * header : 0;
}

/** Past the chunk or fenceposts at the address, if they are the last of their run; else 0. */
static uint64_t end_of_run(struct glibc *glibc, uint64_t chunk, uint64_t limit)
{
	uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
	if (head & IS_MAPPED || size > limit - chunk)
		return 0;
	bool is_last = chunk == glibc->arenas.items[0].top || limit - chunk - size <= glibc->header_size;
	return is_last && size >= glibc->smallest_chunk ? chunk + size : after_fenceposts(glibc, chunk, limit);
}

uint64_t glibc_follow_chunks(struct glibc *glibc, uint64_t chunk, uint64_t limit, uint64_t steps, uint64_t *run_end)
{
	for (*run_end = 0; steps && chunk < limit; steps--) {
		uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
		*run_end = end_of_run(glibc, chunk, limit);
		if (*run_end || !glibc_is_valid_head(glibc, head, limit - chunk))
			break;
		if (!(chunk_head(glibc, chunk + size) & PREVIOUS_IN_USE) && glibc_word(glibc, chunk + size) != size)
			break;
		chunk += size;
	}
	return chunk;
}

bool glibc_begins_sound_chain(struct glibc *glibc, uint64_t chunk, uint64_t limit)
{
	uint64_t run_end = 0;
	for (unsigned i = 0; i < CHUNKS_TO_TRUST && !run_end; i++) {
		uint64_t next = glibc_follow_chunks(glibc, chunk, limit, 1, &run_end);
		if (next == chunk && !run_end)
			return false;
		chunk = next;
	}
	return true;
}

static uint64_t find_next_chunk(struct glibc *glibc, uint64_t from, uint64_t top, uint64_t end)
{
	struct range rest = {from, top > from && top < end ? top : end};
	uint64_t last_resort = rest.end;
	for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &rest, &stored);)
		for (uint64_t at = chunk_align(glibc, stored.start); at < stored.end; at += glibc->alignment)
			if (glibc_begins_sound_chain(glibc, at, end))
				return at;
	return last_resort;
}

static void add_free(struct glibc *glibc, uint64_t chunk, uint64_t size)
{
	heap_add_free(glibc->heap, chunk + glibc->word, size, 1);
	ranges_append(&glibc->mergeable, chunk, chunk + size);
}

static bool links_back(struct glibc *glibc, uint64_t chunk, uint64_t link_offset, uint64_t back_offset)
{
	struct reader reader = glibc->reader; // a copy, to leave the walk's where it is
	uint64_t neighbour = glibc_word(glibc, chunk + link_offset), back;
	if (reader_word(&reader, neighbour + back_offset, &back))
		return back == chunk;
	return glibc_is_lost(glibc, neighbour + back_offset) || glibc_is_lost(glibc, chunk + link_offset);
}

static void check_links(struct glibc *glibc, const struct run *run, uint64_t chunk)
{
	uint64_t forward = 2 * glibc->word, backward = 3 * glibc->word;
	if (!links_back(glibc, chunk, forward, backward) && !glibc_is_transient_in_arena(glibc, run->arena))
		journal_problem(glibc->heap->journal, PROBLEM_BROKEN_LIST, chunk + forward,
		                "this free chunk's link leads to none that links back");
}

static void add_top(struct glibc *glibc, const struct run *run, uint64_t top)
{
	uint64_t size = run->end - top;
	if (size - chunk_size(glibc, top) >= glibc->alignment && !glibc_is_lost(glibc, top + glibc->word) &&
	    !glibc_is_transient_in_arena(glibc, run->arena))
		journal_problem(glibc->heap->journal, PROBLEM_DAMAGED_HEADER, top + glibc->word,
		                "the top chunk has %" PRIu64 " bytes, but its size was overwritten", size);
	heap_add_free(glibc->heap, top + glibc->word, size - glibc->word, 1);
	ranges_append(&glibc->mergeable, top, run->end);
}

/** A walk along one run. */
struct walk {
	const struct run *run;
	uint64_t top, limit;
	uint64_t previous; // the last chunk that was passed, or 0
};

/** Reports the chunk's size as damaged, makes a block of all up to the next chunk, and returns that. */
static uint64_t bridge(struct glibc *glibc, struct walk *walk, uint64_t chunk, uint64_t next)
{
	uint64_t start = chunk + glibc->header_size, end = min_u64(next + glibc->word, walk->run->end);
	// A chunk that is being split has two headers to write, and the thread has the place of one of them.
	// What follows the second may be the stale headers of chunks that were merged long ago.
	uint64_t first = walk->previous ?: chunk;
	first = glibc_split_before(glibc, walk->run, chunk) ?: first;
	if (glibc_is_transient_in_range(glibc, first, start + 1))
		heap_add_in_transit(glibc->heap, first + glibc->header_size, end);
	else
		journal_problem(glibc->heap->journal, PROBLEM_DAMAGED_HEADER, chunk + glibc->word,
		                "a chunk's size was overwritten, so the %" PRIu64
		                " bytes up to the next sound chunk count as one block",
		                end - start);
	heap_add_block(glibc->heap, start, end - start, 0);
	walk->previous = 0;
	return next;
}

// A size that was overwritten may still look valid, and then the walk lands in the middle of a later chunk. This is
// where that chunk's neighbours begin, if a sound chain of them passes over the landing place; else 0.
static uint64_t chain_passing_over(struct glibc *glibc, const struct walk *walk, uint64_t landing)
{
	uint64_t end = walk->run->end, run_end = 0;
	uint64_t first = find_next_chunk(glibc, walk->previous + glibc->smallest_chunk, landing, end), at = first;
	for (uint64_t last = 0; at < landing && at != last && !run_end;) {
		last = at;
		at = glibc_follow_chunks(glibc, at, end, 1, &run_end);
	}
	return first < landing && (at > landing || run_end > landing) ? first : 0;
}

static bool take_back_block(struct glibc *glibc, uint64_t chunk)
{
	struct blocks *blocks = &glibc->heap->blocks;
	bool is_last = blocks->count && block_start(blocks, blocks->count - 1) == chunk + glibc->header_size;
	blocks->count -= is_last;
	return is_last;
}

/** Passes over what is no chunk, and returns the next one. */
static uint64_t recover(struct glibc *glibc, struct walk *walk, uint64_t chunk)
{
	uint64_t end = walk->run->end, after = after_fenceposts(glibc, chunk, end);
	if (end - (after ?: chunk) < glibc->smallest_chunk + (after ? glibc->header_size : 0))
		return end;
	bool is_lost = glibc_is_lost(glibc, chunk + glibc->word);
	uint64_t next = walk->previous && !after && !is_lost ? chain_passing_over(glibc, walk, chunk) : 0;
	if (next && take_back_block(glibc, walk->previous))
		return bridge(glibc, walk, walk->previous, next);
	next = find_next_chunk(glibc, after ?: chunk + glibc->smallest_chunk, walk->top, end);
	if (!after && !is_lost)
		return bridge(glibc, walk, chunk, next);
	if (after && next > after)
		ranges_append(&glibc->foreign, after, next);
	walk->previous = 0;
	return next;
}

// A terminator written one byte too far clears the flags, and rounds the size down.
static uint64_t check_unexpected_flag(struct glibc *glibc, struct walk *walk, uint64_t chunk)
{
	uint64_t end = walk->run->end;
	if (chunk >= walk->limit || !glibc_is_valid_head(glibc, chunk_head(glibc, chunk), walk->limit - chunk))
		return chunk;
	if (glibc_is_transient_in_arena(glibc, walk->run->arena)) {
		uint64_t first = glibc_split_before(glibc, walk->run, chunk) ?: walk->previous;
		heap_add_in_transit(glibc->heap, first + glibc->header_size, chunk);
		return chunk;
	}
	if (!glibc_begins_sound_chain(glibc, chunk, end))
		return recover(glibc, walk, chunk);
	journal_problem(glibc->heap->journal, PROBLEM_DAMAGED_HEADER, chunk + glibc->word,
	                "this header calls the chunk before it free, but disagrees about its size");
	return chunk;
}

static void walk_mapped(struct glibc *glibc, const struct run *run)
{
	uint64_t chunk = run->first_chunk, size = chunk_size(glibc, chunk);
	uint64_t overhead = chunk + size == run->end ? glibc->header_size : glibc->word;
	heap_add_block(glibc->heap, chunk + glibc->header_size, size - overhead, 0);
}

/** Reports the chunk, and returns the next. */
static inline uint64_t step(struct glibc *glibc, struct walk *walk, uint64_t chunk)
{
	uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS, next = chunk + size;
	if (!glibc_is_valid_head(glibc, head, walk->limit - chunk))
		return recover(glibc, walk, chunk);
	const struct extent *extent = &glibc->reader.extent;
	if (extent->bytes && chunk >= extent->start && chunk + PREFETCH_AHEAD < extent->end)
		__builtin_prefetch(extent->bytes + (chunk - extent->start) + PREFETCH_AHEAD);
	uint64_t next_head = chunk_head(glibc, next);
	walk->previous = chunk;
	if (!(next_head & PREVIOUS_IN_USE) && glibc_word(glibc, next) == size) {
		add_free(glibc, chunk, size);
		check_links(glibc, walk->run, chunk);
		return next;
	}
	// A heap's last fencepost takes in what was left of the top chunk, if that is too small to be freed.
	if (next_head == PREVIOUS_IN_USE && next == walk->run->end - glibc->header_size)
		return walk->run->end;
	heap_add_block(glibc->heap, chunk + glibc->header_size, size - glibc->word, 0);
	return next_head & PREVIOUS_IN_USE ? next : check_unexpected_flag(glibc, walk, next);
}

void glibc_walk_run(struct glibc *glibc, const struct run *run)
{
	if (run->is_mapped) {
		walk_mapped(glibc, run);
		return;
	}
	uint64_t top = glibc->arenas.items[run->arena].top, chunk = run->first_chunk;
	bool has_top = top >= chunk && top < run->end && run->end - top >= glibc->header_size;
	struct walk walk = {
		.run = run, .top = has_top ? top : 0, .limit = has_top ? top : run->end - glibc->header_size};
	AUTO(glibc_survey_free) struct survey survey = {0};
	while (chunk < walk.limit) {
		uint64_t next = glibc_take_surveyed(glibc, &survey, chunk, walk.limit);
		const struct blocks *blocks = &glibc->heap->blocks;
		if (next != chunk)
			walk.previous = block_start(blocks, blocks->count - 1) - glibc->header_size;
		chunk = step(glibc, &walk, next);
	}
	if (has_top)
		add_top(glibc, run, top);
}
