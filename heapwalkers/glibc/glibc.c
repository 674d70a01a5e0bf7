// The walker for glibc's malloc, 2.12 to 2.44. It needs no symbols, and takes the layout from memory, because
// distributions carry changes back into old version numbers.
//
// A chunk is two header words, the previous chunk's size and its own, followed by the program's bytes. Those run on
// into the first word of the next header, which is needed only while the chunk is free. Chunks lie in runs:
//   - the main arena's, at the program break or, where that is blocked, in mappings that nothing lists;
//   - other arenas', in aligned heaps that each lead to the one before;
//   - large chunks, each with a mapping of its own, which nothing lists either.
// We find the arenas (arenas.c) and the runs (runs.c, mapped.c), and walk each run by its sizes (chunks.c,
// survey.c). A flag in the next header tells whether a chunk is in use, but chunks in a thread's cache or a fastbin
// keep it set, so those lists are followed last (caches.c). What looks like damage may be a thread half way through
// a change (activity.c).
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

static void add_arenas(struct glibc *glibc)
{
	struct heap *heap = glibc->heap;
	vector_each(arena, &glibc->arenas) {
		size_t number = arena - glibc->arenas.items;
		const char *name = number ? pool_format(&heap->pool, "arena %zu", number) : "main";
		heap_add_arena(heap, (struct arena){.name = name,
		                                    .system_bytes = arena->system_bytes,
		                                    .peak_bytes = arena->peak_bytes,
		                                    .can_trim = true});
	}
	if (glibc->mapped_bytes)
		glibc->mapped_arena = heap_add_arena(heap, (struct arena){.name = "mmapped", .can_trim = true});
	uint64_t main_arena = glibc->arenas.items[0].address;
	if (main_arena)
		heap_exclude(heap, main_arena, main_arena + glibc->system_offset);
	if (glibc->start_field)
		heap_exclude(heap, glibc->start_field, glibc->start_field + glibc->word);
}

// malloc_trim() joins the fastbins' chunks to their free neighbours, and gives back the whole pages behind each
// free chunk's links. Of the top chunks it shrinks only the one at the program break.
static void add_trimmable(struct glibc *glibc)
{
	uint64_t page = glibc->heap->snapshot->page_size;
	ranges_merge(&glibc->mergeable);
	vector_each(chunk, &glibc->mergeable) {
		const struct run *run = ranges_find(&glibc->runs, chunk->start);
		if (!run)
			continue;
		uint64_t top = glibc->arenas.items[run->arena].top;
		if (top < chunk->start || top >= chunk->end || (!run->arena && glibc->is_contiguous))
			ranges_append(&glibc->heap->trimmable, align_up(chunk->start + 6 * glibc->word, page),
			              align_down(chunk->end, page));
	}
}

static void glibc_free(struct glibc *glibc)
{
	vector_free(&glibc->data);
	vector_free(&glibc->arenas);
	vector_free(&glibc->runs);
	vector_free(&glibc->foreign);
	vector_free(&glibc->mergeable);
	vector_free(&glibc->activity.held);
	vector_free(&glibc->activity.spilled);
	map_free(&glibc->lookalikes);
}

static bool walk(struct heap *heap)
{
	uint64_t word = heap->snapshot->word_size;
	AUTO(glibc_free)
	struct glibc glibc = {.heap = heap,
	                      .reader = {.snapshot = heap->snapshot},
	                      .word = word,
	                      .header_size = 2 * word,
	                      .alignment = 16,
	                      .smallest_chunk = 4 * word};
	if (!glibc_find_arenas(&glibc))
		return false;
	glibc_find_code(&glibc);
	glibc_find_runs(&glibc);
	if (!glibc.arenas.items[0].address && !glibc.runs.count)
		return false;
	add_arenas(&glibc);
	vector_each(run, &glibc.runs) {
		glibc_walk_run(&glibc, run);
		struct range rest = {.start = run->start, .end = run->end};
		for (struct range own; ranges_next_gap(&glibc.foreign, &rest, &own);)
			heap_add_space(heap, run->is_mapped ? glibc.mapped_arena : run->arena, own.start, own.end);
	}
	glibc_withdraw_cached(&glibc);
	glibc_mark_in_transit(&glibc);
	add_trimmable(&glibc);
	glibc_check_totals(&glibc);
	glibc_report_abort(&glibc);
	return true;
}

static uint64_t smallest_request(const struct heap *heap, uint64_t size)
{
	uint64_t word = heap->snapshot->word_size, page = heap->snapshot->page_size;
	if (size >= page && (size + 2 * word) % 16 == 0) // a mapped chunk, which is rounded up to pages
		return size - page + 1;
	return size <= 3 * word ? 1 : size - 15;
}

const struct heap_walker glibc_walker = {
	.name = "glibc",
	.is_malloc = true,
	.walk = walk,
	.smallest_request = smallest_request,
};
