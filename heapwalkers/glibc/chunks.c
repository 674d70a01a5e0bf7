// Walking a run from chunk to chunk. After a damaged header the walk looks for the next place from which the sizes
// make sense again. The bytes in between become one block, so that what they point at is not taken for a leak.
#include "heapwalkers/glibc/glibc.h"

#include <inttypes.h>

enum { CHUNKS_TO_TRUST = 6, PREFETCH_AHEAD = 1024 };

static inline bool is_valid_head(const struct glibc *glibc, uint64_t head, uint64_t room)
{
	uint64_t size = head & ~(uint64_t)CHUNK_FLAGS;
	return !(head & IS_MAPPED) && size >= glibc->smallest_chunk && !(size & (glibc->alignment - 1)) &&
	       size <= room;
}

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

uint64_t glibc_follow_chunks(struct glibc *glibc, uint64_t chunk, uint64_t end, uint64_t steps, bool *is_run_end)
{
	*is_run_end = false;
	for (; steps && chunk < end; steps--) {
		uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
		uint64_t after = after_fenceposts(glibc, chunk, end);
		if (!after && !is_valid_head(glibc, head, end - chunk))
			break;
		*is_run_end =
			after || chunk == glibc->arenas.items[0].top || end - chunk - size <= glibc->header_size;
		if (*is_run_end)
			return after ? after : chunk + size;
		if (!(chunk_head(glibc, chunk + size) & PREVIOUS_IN_USE) && glibc_word(glibc, chunk + size) != size)
			break;
		chunk += size;
	}
	return chunk;
}

static bool begins_sound_chain(struct glibc *glibc, uint64_t chunk, uint64_t end)
{
	bool is_run_end = false;
	for (unsigned i = 0; i < CHUNKS_TO_TRUST && !is_run_end; i++) {
		uint64_t next = glibc_follow_chunks(glibc, chunk, end, 1, &is_run_end);
		if (next == chunk)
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
			if (begins_sound_chain(glibc, at, end))
				return at;
	return last_resort;
}

static void add_free(struct glibc *glibc, uint64_t chunk, uint64_t size)
{
	uint64_t page = glibc->heap->snapshot->page_size;
	heap_add_free(glibc->heap, chunk + glibc->word, size, 1);
	uint64_t start = align_up(chunk + 6 * glibc->word, page), end = align_down(chunk + size, page);
	if (start < end)
		ranges_append(&glibc->heap->trimmable, start, end);
}

static void check_links(struct glibc *glibc, uint64_t chunk)
{
	struct reader reader = {glibc->heap->snapshot}; // another, to leave the walk's where it is
	uint64_t word = glibc->word, next = glibc_word(glibc, chunk + 2 * word), back = 0;
	if ((!reader_word(&reader, next + 3 * word, &back) || back != chunk) &&
	    !ranges_find(&reader.snapshot->lost, next))
		journal_problem(glibc->heap->journal, "broken-list", chunk + glibc->header_size,
		                "this free chunk links to 0x%" PRIx64 ", which does not link back", next);
}

// malloc_trim() shrinks the top chunk of the main arena only.
static void add_top(struct glibc *glibc, const struct run *run, uint64_t top)
{
	uint64_t size = run->end - top;
	if (size - chunk_size(glibc, top) >= glibc->alignment && !ranges_find(&glibc->heap->snapshot->lost, top))
		journal_problem(glibc->heap->journal, "damaged-header", top + glibc->word,
		                "the top chunk has %" PRIu64 " bytes, but its header holds 0x%" PRIx64, size,
		                chunk_head(glibc, top));
	heap_add_free(glibc->heap, top + glibc->word, size - glibc->word, 1);
	uint64_t kept = align_up(top + glibc->smallest_chunk + 1, glibc->heap->snapshot->page_size);
	if (!run->arena && glibc->break_start && kept < run->end)
		ranges_append(&glibc->heap->trimmable, kept, run->end);
}

/** Passes over what is no chunk, and returns the next one. */
static uint64_t recover(struct glibc *glibc, const struct run *run, uint64_t chunk, uint64_t top)
{
	uint64_t after = after_fenceposts(glibc, chunk, run->end);
	if (run->end - (after ? after : chunk) < glibc->smallest_chunk)
		return run->end;
	// After fenceposts come bytes for which the program moved the break itself.
	uint64_t next = find_next_chunk(glibc, after ? after : chunk + glibc->smallest_chunk, top, run->end);
	uint64_t start = after ? after : chunk + glibc->header_size, end = min_u64(next + glibc->word, run->end);
	if (!after && ranges_find(&glibc->heap->snapshot->lost, chunk + glibc->word))
		return next;
	if (!after)
		journal_problem(glibc->heap->journal, "damaged-header", chunk + glibc->word,
		                "a chunk's size was overwritten with 0x%" PRIx64 "; the %" PRIu64
		                " bytes up to the next sound chunk count as one block",
		                chunk_head(glibc, chunk), end - start);
	heap_add_block(glibc->heap, start, end - start, 0);
	return next;
}

static bool is_free(struct glibc *glibc, uint64_t chunk, uint64_t size, uint64_t next_head, uint64_t room_after)
{
	if (next_head & PREVIOUS_IN_USE)
		return false;
	if (glibc_word(glibc, chunk + size) == size)
		return true;
	if (is_valid_head(glibc, next_head, room_after))
		journal_problem(glibc->heap->journal, "damaged-header", chunk + size + glibc->word,
		                "this header calls the chunk before it free, but disagrees about its size");
	return false;
}

static void walk_mapped(struct glibc *glibc, const struct run *run)
{
	uint64_t chunk = run->first_chunk, size = chunk_size(glibc, chunk);
	uint64_t overhead = chunk + size == run->end ? glibc->header_size : glibc->word;
	heap_add_block(glibc->heap, chunk + glibc->header_size, size - overhead, 0);
}

void glibc_walk_run(struct glibc *glibc, const struct run *run)
{
	if (run->is_mapped) {
		walk_mapped(glibc, run);
		return;
	}
	uint64_t top = glibc->arenas.items[run->arena].top, chunk = run->first_chunk;
	uint64_t limit = top >= chunk && top < run->end ? top : run->end - glibc->header_size;
	while (chunk < limit) {
		uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
		if (!is_valid_head(glibc, head, limit - chunk)) {
			chunk = recover(glibc, run, chunk, top);
			continue;
		}
		const struct extent *extent = &glibc->reader.extent;
		if (extent->bytes && chunk >= extent->start && chunk + PREFETCH_AHEAD < extent->end)
			__builtin_prefetch(extent->bytes + (chunk - extent->start) + PREFETCH_AHEAD);
		if (is_free(glibc, chunk, size, chunk_head(glibc, chunk + size), run->end - chunk - size)) {
			add_free(glibc, chunk, size);
			check_links(glibc, chunk);
		} else {
			heap_add_block(glibc->heap, chunk + glibc->header_size, size - glibc->word, 0);
		}
		chunk += size;
	}
	if (chunk == top)
		add_top(glibc, run, top);
}
