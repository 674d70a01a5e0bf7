// Finding the runs of chunks. The main arena's first is where malloc says that it began. The others are looked for,
// heaps at their alignment and the rest at every page start, and must prove themselves by their headers. Heaps are
// linked too, but the way to them is through `top`, which dangles while a heap is being unmapped.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

enum { NOT_CONTIGUOUS = 2, MOST_SEARCHES = 3 };

static void add_run(struct glibc *glibc, unsigned arena, uint64_t start, uint64_t first_chunk, uint64_t end)
{
	vector_push(&glibc->runs,
	            (struct run){.start = start, .end = end, .first_chunk = first_chunk, .arena = arena});
	glibc->arenas.items[arena].found_bytes += end - start;
}

// A heap begins with its arena's address, the heap before it and its size. The first also holds the arena itself.
static void try_heap(struct glibc *glibc, uint64_t heap)
{
	uint64_t word = glibc->word, arena = glibc_word(glibc, heap), size = glibc_word(glibc, heap + 2 * word);
	uint64_t first_heap = align_down(arena, SMALLEST_HEAP), header = arena - first_heap;
	if (header < 4 * word || header > LARGEST_HEAP_HEADER || !size || size % SMALLEST_PAGE ||
	    (heap == first_heap) != !glibc_word(glibc, heap + word) ||
	    !snapshot_is_mapped(glibc->heap->snapshot, heap, heap + size))
		return;
	unsigned number = glibc_arena_number(glibc, arena);
	uint64_t after = heap == first_heap ? arena + glibc->system_offset + 2 * word : heap + header;
	if (number)
		add_run(glibc, number, heap, chunk_align(glibc, after), heap + size);
}

static void add_heaps(struct glibc *glibc)
{
	struct range rest = {0, UINT64_MAX};
	for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &rest, &stored);)
		for (uint64_t heap = align_up(stored.start, SMALLEST_HEAP); heap < stored.end;
		     heap += SMALLEST_HEAP)
			try_heap(glibc, heap);
}

static bool may_begin_run(struct glibc *glibc, uint64_t chunk)
{
	return (chunk_head(glibc, chunk) & CHUNK_FLAGS) == PREVIOUS_IN_USE && !glibc_word(glibc, chunk);
}

/** Adds the main arena's run that begins at the address, if one does, and is whole or was cut off. */
static bool add_main_run(struct glibc *glibc, uint64_t start, uint64_t limit, uint64_t *steps_left)
{
	struct glibc_arena *arena = &glibc->arenas.items[0];
	uint64_t chunk = chunk_align(glibc, start), end;
	if ((arena->address && arena->found_bytes >= arena->system_bytes) || !may_begin_run(glibc, chunk))
		return false;
	uint64_t last = glibc_follow_chunks(glibc, chunk, limit, *steps_left, &end);
	if (!end && glibc_is_lost(glibc, last + chunk_size(glibc, last) + glibc->word) &&
	    glibc_begins_sound_chain(glibc, chunk, limit))
		end = ranges_find(&glibc->heap->snapshot->mappings, last)->end;
	else if (end && !arena->address && chunk_size(glibc, last) > glibc->header_size)
		arena->top = last;
	if (end)
		add_run(glibc, 0, start, chunk, end);
	else // so that a heap full of near misses costs no more than a few walks
		*steps_left -= min_u64(*steps_left, (last - chunk) / glibc->smallest_chunk / 8);
	return end;
}

// The field follows two counters of mapped bytes. It is the one that holds the expected start or, failing that, the
// lowest address at which a run could begin.
static uint64_t find_start_field(struct glibc *glibc, uint64_t expected)
{
	uint64_t word = glibc->word, arena = glibc->arenas.items[0].address, best = 0;
	vector_each(range, &glibc->data) {
		struct range rest = *range;
		for (uint64_t at; glibc_next_word(glibc, &rest, &at);) {
			uint64_t start = glibc_word(glibc, at), chunk = chunk_align(glibc, start);
			if (!start || at - arena < glibc->system_offset ||
			    glibc_word(glibc, at - word) % SMALLEST_PAGE ||
			    glibc_word(glibc, at - 2 * word) % SMALLEST_PAGE)
				continue;
			if (start == expected)
				return at;
			if ((!best || start < glibc_word(glibc, best)) && may_begin_run(glibc, chunk) &&
			    glibc_begins_sound_chain(glibc, chunk, UINT64_MAX))
				best = at;
		}
	}
	return best;
}

// The top chunk's size may be damaged or missing, or stale while the break is being moved.
static uint64_t end_of_top(struct glibc *glibc, uint64_t top)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	uint64_t end = top + chunk_size(glibc, top);
	if (end > top && align_up(end, SMALLEST_PAGE) - end < glibc->alignment &&
	    snapshot_is_mapped(snapshot, top, end))
		return align_up(end, glibc->alignment);
	const struct mapping *mapping = ranges_find(&snapshot->mappings, top);
	return mapping ? mapping->end : 0;
}

static void add_first_run(struct glibc *glibc, uint64_t *steps_left)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	const struct glibc_arena *arena = &glibc->arenas.items[0];
	if (!arena->system_bytes)
		return;
	uint32_t flags = 0;
	snapshot_read(snapshot, arena->address + 4, &flags, sizeof flags);
	uint64_t end = flags & NOT_CONTIGUOUS ? 0 : end_of_top(glibc, arena->top);
	uint64_t start = end - min_u64(end, arena->system_bytes);
	glibc->start_field = find_start_field(glibc, start);
	start = glibc->start_field ? glibc_word(glibc, glibc->start_field) : start;
	glibc->is_contiguous = start < end && snapshot_is_mapped(snapshot, start, end);
	if (glibc->is_contiguous)
		add_run(glibc, 0, start, chunk_align(glibc, start), end);
	else if (glibc->start_field)
		add_main_run(glibc, start, UINT64_MAX, steps_left);
}

static void search_pages(struct glibc *glibc, struct range range, uint64_t *steps_left)
{
	uint64_t limit = range.end;
	for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &range, &stored);) {
		uint64_t page = align_up(stored.start, SMALLEST_PAGE);
		while (page < stored.end && page >= stored.start) {
			bool found = glibc_add_mapped_chunk(glibc, page, limit) ||
			             (!glibc->is_contiguous && add_main_run(glibc, page, limit, steps_left));
			page = found ? align_up(vector_last(&glibc->runs)->end, SMALLEST_PAGE)
			             : page + SMALLEST_PAGE;
		}
		range.start = min_u64(max_u64(range.start, page), range.end);
	}
}

static void search_anonymous_memory(struct glibc *glibc, uint64_t *steps_left)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	range_vector anonymous = {0}, known = {0};
	vector_each(mapping, &snapshot->mappings)
		if (!mapping_is_file(mapping) || starts_with(mapping->path, "/anon_hugepage"))
			ranges_append(&anonymous, mapping->start, mapping->end);
	vector_each(run, &glibc->runs)
		vector_push(&known, (struct range){run->start, run->end});
	vector_each(module, &glibc->heap->program->modules)
		module_pages(module, &known);
	ranges_merge(&known);
	vector_each(range, &anonymous)
		for (struct range rest = *range, gap; ranges_next_gap(&known, &rest, &gap);)
			search_pages(glibc, gap, steps_left);
	vector_free(&anonymous);
	vector_free(&known);
}

static void find_all_runs(struct glibc *glibc)
{
	uint64_t steps_left = glibc->heap->snapshot->image_size / glibc->smallest_chunk;
	glibc->runs.count = glibc->mapped_bytes = 0;
	vector_each(arena, &glibc->arenas)
		arena->found_bytes = 0;
	add_first_run(glibc, &steps_left);
	add_heaps(glibc);
	search_anonymous_memory(glibc, &steps_left);
	ranges_make_disjoint(&glibc->runs);
}

void glibc_find_runs(struct glibc *glibc)
{
	if (glibc->is_unused) // what looks like its chunks is another allocator's
		return;
	find_all_runs(glibc);
	for (unsigned round = 0; round < MOST_SEARCHES && glibc_reject_lookalikes(glibc); round++)
		find_all_runs(glibc); // a false chunk hides what lies in it
}
