// The walker for glibc's malloc, 2.17 to 2.44. It needs no symbols, and takes the layout from memory, because
// distributions carry changes back into old version numbers.
//
// A chunk is two header words, the previous chunk's size and its own, followed by the program's bytes. Those run on
// into the first word of the next header, which is needed only while the chunk is free. Chunks lie in runs:
//   - the main arena's, at the program break or, where that is blocked, in mappings that nothing lists;
//   - other arenas', in aligned heaps that each lead to the one before;
//   - large chunks, each with a mapping of its own, which nothing lists either.
// We find the arenas (arenas.c) and the runs (runs.c), and walk each run by its sizes (chunks.c). A flag in the
// next header tells whether a chunk is in use, but chunks in a thread's cache or a fastbin keep it set, so those
// lists are followed last (caches.c).
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

static void add_arenas(struct glibc *glibc)
{
	struct heap *heap = glibc->heap;
	vector_each(arena, &glibc->arenas) {
		size_t number = arena - glibc->arenas.items;
		const char *name = number ? pool_format(&heap->pool, "arena %zu", number) : "main";
		heap_add_arena(heap,
		               (struct arena){name, arena->system_bytes, arena->peak_bytes, .can_trim = true});
	}
	if (glibc->mapped_bytes)
		glibc->mapped_arena = heap_add_arena(heap, (struct arena){"mmapped", .can_trim = true});
	uint64_t main_arena = glibc->arenas.items[0].address;
	heap_exclude(heap, main_arena, main_arena + glibc->system_offset);
}

static bool walk(struct heap *heap)
{
	uint64_t word = heap->snapshot->word_size;
	struct glibc glibc = {heap,
	                      {heap->snapshot},
	                      .word = word,
	                      .header_size = 2 * word,
	                      .alignment = 16,
	                      .smallest_chunk = 4 * word};
	bool found = glibc_find_arenas(&glibc);
	if (found) {
		glibc_find_runs(&glibc);
		add_arenas(&glibc);
		vector_each(run, &glibc.runs) {
			heap_add_space(heap, run->is_mapped ? glibc.mapped_arena : run->arena, run->start,
			               run->end);
			glibc_walk_run(&glibc, run);
		}
		glibc_withdraw_cached(&glibc);
		glibc_check_totals(&glibc);
	}
	vector_free(&glibc.arenas);
	vector_free(&glibc.runs);
	return found;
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
