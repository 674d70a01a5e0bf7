// Finding the runs of chunks. Arenas lead to most of them. The others are looked for at every page start of the
// anonymous memory that is left, and must prove themselves by their headers.
#include "heapwalkers/glibc/glibc.h"

#include "base/text.h"

enum { NOT_CONTIGUOUS = 2, SMALLEST_HEAP = 1 << 19, LARGEST_HEAP_SHIFT = 32, MAX_HEAPS = 1 << 20 };

static void add_run(struct glibc *glibc, unsigned arena, uint64_t start, uint64_t first_chunk, uint64_t end)
{
	vector_push(&glibc->runs, (struct run){start, end, first_chunk, arena});
	glibc->arenas.items[arena].found_bytes += end - start;
}

/** The heap that holds the address. It is aligned to its greatest size, which tunables change. */
static uint64_t heap_around(struct glibc *glibc, uint64_t arena, uint64_t address)
{
	for (uint64_t alignment = SMALLEST_HEAP; alignment >> LARGEST_HEAP_SHIFT <= 1; alignment *= 2) {
		uint64_t heap = align_down(address, alignment), size = glibc_word(glibc, heap + 2 * glibc->word);
		if (glibc_word(glibc, heap) == arena && size > address - heap && size % SMALLEST_PAGE == 0)
			return heap;
	}
	return 0;
}

// A heap begins with its arena's address, the heap before it and its size. The first also holds the arena itself.
static void add_heaps(struct glibc *glibc, unsigned number)
{
	const struct glibc_arena *arena = &glibc->arenas.items[number];
	uint64_t first_heap = align_down(arena->address, SMALLEST_HEAP), heap_header = arena->address - first_heap;
	uint64_t heap = heap_around(glibc, arena->address, arena->top);
	for (unsigned i = 0; heap && i < MAX_HEAPS && arena->found_bytes < arena->system_bytes; i++) {
		uint64_t size = glibc_word(glibc, heap + 2 * glibc->word);
		if (glibc_word(glibc, heap) != arena->address || size < SMALLEST_PAGE || heap + size < heap ||
		    !snapshot_is_mapped(glibc->heap->snapshot, heap, heap + size))
			return;
		uint64_t after = heap == first_heap ? arena->address + glibc->system_offset + 2 * glibc->word
		                                    : heap + heap_header;
		add_run(glibc, number, heap, chunk_align(glibc, after), heap + size);
		heap = glibc_word(glibc, heap + glibc->word);
	}
}

static uint64_t first_chunk_at(struct glibc *glibc, uint64_t start)
{
	uint64_t chunk = chunk_align(glibc, start);
	if (glibc->word == 4 && chunk != start && start % 8 == 0 && chunk_head(glibc, start) & PREVIOUS_IN_USE) {
		glibc->alignment = 8; // i386 before 2.26
		return start;
	}
	return chunk;
}

/** The end of the main arena's run that begins at the address, if one does and it is whole; else 0. */
static uint64_t main_run_end(struct glibc *glibc, uint64_t start, uint64_t limit, uint64_t *steps_left)
{
	uint64_t chunk = chunk_align(glibc, start);
	if ((chunk_head(glibc, chunk) & CHUNK_FLAGS) != PREVIOUS_IN_USE || glibc_word(glibc, chunk))
		return 0;
	bool is_run_end;
	uint64_t end = glibc_follow_chunks(glibc, chunk, limit, *steps_left, &is_run_end);
	if (!is_run_end) // so that a heap full of near misses costs no more than a few walks
		*steps_left -= min_u64(*steps_left, (end - chunk) / glibc->smallest_chunk / 8);
	return is_run_end ? end : 0;
}

static void add_contiguous_main_arena(struct glibc *glibc)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	const struct glibc_arena *arena = &glibc->arenas.items[0];
	uint32_t flags = 0;
	snapshot_read(snapshot, arena->address + 4, &flags, sizeof flags);
	const struct mapping *mapping = ranges_find(&snapshot->mappings, arena->top);
	if (flags & NOT_CONTIGUOUS || !arena->system_bytes || !mapping)
		return;
	uint64_t end = arena->top + chunk_size(glibc, arena->top);
	if (end <= arena->top || align_up(end, SMALLEST_PAGE) - end >= glibc->alignment ||
	    !snapshot_is_mapped(snapshot, end - arena->system_bytes, end))
		end = mapping->end; // the top chunk's size is damaged or missing
	else
		end = align_up(end, glibc->alignment);
	if (arena->system_bytes > end || !snapshot_is_mapped(snapshot, end - arena->system_bytes, end))
		return;
	glibc->break_start = end - arena->system_bytes;
	add_run(glibc, 0, glibc->break_start, first_chunk_at(glibc, glibc->break_start), end);
}

/** The end of the mapping that begins at `start`, if a mapped chunk lies at `chunk` in it; else 0. */
static uint64_t mapped_chunk_end(struct glibc *glibc, uint64_t start, uint64_t chunk, uint64_t limit)
{
	uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
	if ((head & CHUNK_FLAGS) != IS_MAPPED || chunk >= limit || size > limit - chunk ||
	    size < glibc->smallest_chunk || (glibc_word(glibc, chunk) & ~UINT64_C(1)) != chunk - start)
		return 0;
	uint64_t end = align_up(chunk + size, SMALLEST_PAGE), short_by = end - (chunk + size);
	// The mark of huge pages must be plausible, or 1 and a small number would pass, as in a Python int.
	if (glibc_word(glibc, chunk) & 1 && (start | end) % (2 << 20))
		return 0;
	return short_by == 0 || short_by == glibc->header_size ? end : 0; // the latter since 2.43
}

// An aligned block's header lies further in, and the one at the start is stale.
static bool add_mapped_chunk(struct glibc *glibc, uint64_t start, uint64_t limit)
{
	uint64_t chunk = chunk_head(glibc, start) ? start : chunk_align(glibc, start);
	if ((chunk_head(glibc, chunk) & CHUNK_FLAGS) != IS_MAPPED)
		return false;
	uint64_t end = mapped_chunk_end(glibc, start, chunk, limit), stale = chunk;
	for (uint64_t alignment = 2 * glibc->alignment; alignment && alignment < limit - start; alignment *= 2) {
		uint64_t inner = align_up(stale + glibc->header_size, alignment) - glibc->header_size;
		inner += inner - stale < glibc->smallest_chunk ? alignment : 0;
		uint64_t inner_end = mapped_chunk_end(glibc, start, inner, limit);
		if (inner_end) {
			chunk = inner;
			end = inner_end;
			break;
		}
	}
	if (!end)
		return false;
	vector_push(&glibc->runs, (struct run){start, end, chunk, .is_mapped = true});
	glibc->mapped_bytes += end - start;
	return true;
}

static void search_pages(struct glibc *glibc, struct range range, uint64_t *steps_left)
{
	const struct glibc_arena *arena = &glibc->arenas.items[0];
	uint64_t limit = range.end;
	for (struct extent stored; snapshot_next_stored(glibc->heap->snapshot, &range, &stored);) {
		uint64_t page = align_up(stored.start, SMALLEST_PAGE);
		while (page < stored.end && page >= stored.start) {
			bool found = add_mapped_chunk(glibc, page, limit);
			uint64_t end = !found && arena->found_bytes < arena->system_bytes
			                       ? main_run_end(glibc, page, limit, steps_left)
			                       : 0;
			if (end)
				add_run(glibc, 0, page, chunk_align(glibc, page), end);
			page = found || end ? align_up(vector_last(&glibc->runs)->end, SMALLEST_PAGE)
			                    : page + SMALLEST_PAGE;
		}
		range.start = min_u64(max_u64(range.start, page), range.end);
	}
}

static void search_anonymous_memory(struct glibc *glibc)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	range_vector anonymous = {0}, known = {0};
	vector_each(mapping, &snapshot->mappings)
		if (!mapping_is_file(mapping) || starts_with(mapping->path, "/anon_hugepage"))
			ranges_append(&anonymous, mapping->start, mapping->end);
	vector_each(run, &glibc->runs)
		vector_push(&known, (struct range){run->start, run->end});
	vector_each(module, &glibc->heap->program->modules)
		vector_push(&known, (struct range){module->start, module->end});
	ranges_merge(&known);
	uint64_t steps_left = snapshot->image_size / glibc->smallest_chunk;
	vector_each(range, &anonymous)
		for (struct range rest = *range, gap; ranges_next_gap(&known, &rest, &gap);)
			search_pages(glibc, gap, &steps_left);
	vector_free(&anonymous);
	vector_free(&known);
}

void glibc_find_runs(struct glibc *glibc)
{
	add_contiguous_main_arena(glibc);
	for (unsigned number = 1; number < glibc->arenas.count; number++)
		add_heaps(glibc, number);
	search_anonymous_memory(glibc);
	ranges_make_disjoint(&glibc->runs);
}
