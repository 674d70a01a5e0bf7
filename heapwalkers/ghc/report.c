// Accounts for every byte of the megablocks: closures, garbage, free memory, and the runtime's overhead.
#include "heapwalkers/ghc/ghc.h"

// The rows of `heaps`. Those of the generations follow.
enum { ARENA_REST, ARENA_NURSERY, ARENA_LARGE, ARENA_PINNED, ARENA_GENERATIONS };

static void add_arenas(struct ghc *ghc, const range_vector *returned)
{
	struct heap *heap = ghc->heap;
	uint64_t allocated = ghc->megablocks.end - ghc->megablocks.start;
	vector_each(range, returned)
		allocated -= range->end - range->start;
	ghc->allocated = allocated / MEGABLOCK;
	ghc->peak = ghc_find_peak(ghc, ghc->allocated);
	heap_add_arena(heap, (struct arena){.name = "block allocator", .peak_bytes = ghc->peak * MEGABLOCK});
	heap_add_arena(heap, (struct arena){.name = "nursery"});
	heap_add_arena(heap, (struct arena){.name = "large objects"});
	heap_add_arena(heap, (struct arena){.name = "pinned objects"});
	for (size_t i = 0; i < ghc->generations.count; i++)
		heap_add_arena(heap, (struct arena){.name = pool_format(&heap->pool, "generation %zu", i)});
}

static unsigned arena_of(const struct group *group)
{
	if (!group->generation)
		return ARENA_REST;
	if (group->flags & GROUP_PINNED)
		return ARENA_PINNED;
	if (group->flags & (GROUP_LARGE | GROUP_COMPACT))
		return ARENA_LARGE;
	if (!group->generation_number && !(group->flags & GROUP_EVACUATED))
		return ARENA_NURSERY;
	return ARENA_GENERATIONS + group->generation_number;
}

// The first address in [from, to) whose bit differs from `skipped`, which is all zeros or all ones; or `to`.
static uint64_t find_bit(const struct ghc *ghc, const uint64_t *bitmap, uint64_t skipped, uint64_t from,
                         uint64_t to)
{
	for (size_t bit = ghc_bit(ghc, from); bit < ghc_bit(ghc, to); bit = align_up(bit + 1, 64)) {
		uint64_t found = (bitmap[bit / 64] ^ skipped) >> bit % 64;
		if (found)
			return min_u64(ghc->megablocks.start + (bit + __builtin_ctzll(found)) * WORD, to);
	}
	return to;
}

// Returns where the used part ends: a running thread's block is fuller than its descriptor says.
static uint64_t report_closures(struct ghc *ghc, const struct group *group)
{
	for (uint64_t at = group->start;;) {
		uint64_t start = find_bit(ghc, ghc->starts, 0, at, group->end);
		uint64_t garbage_end = start < group->end ? start : max_u64(at, group->used_end);
		heap_add_block(ghc->heap, at, garbage_end - at, 0);
		if (start == group->end)
			return garbage_end;
		at = find_bit(ghc, ghc->covered, UINT64_MAX, start,
		              find_bit(ghc, ghc->starts, 0, start + WORD, group->end));
		heap_add_block(ghc->heap, start, at - start, 0);
	}
}

static void report_group(struct ghc *ghc, const struct group *group)
{
	heap_add_space(ghc->heap, arena_of(group), group->start, group->end);
	if (!group->is_free && !group->generation)
		return;
	uint64_t used_end = group->is_free ? group->start : report_closures(ghc, group);
	if (group->is_free || !(group->flags & GROUP_LARGE)) // nothing else is put behind a large object
		heap_add_free(ghc->heap, used_end, group->end - used_end, 1);
}

static void report_range(struct ghc *ghc, struct range range)
{
	for (size_t i = ranges_index(&ghc->groups, range.start); i < ghc->groups.count; i++) {
		const struct group *group = &ghc->groups.items[i];
		if (group->end > range.end)
			break;
		heap_add_space(ghc->heap, ARENA_REST, range.start, group->start);
		report_group(ghc, group);
		range.start = group->end;
	}
	heap_add_space(ghc->heap, ARENA_REST, range.start, range.end);
}

// The runtime gives memory back with MADV_FREE, so it stays resident until the system wants it.
static void report_returned(struct ghc *ghc, const range_vector *returned)
{
	if (!returned->count)
		return;
	unsigned arena = heap_add_arena(ghc->heap, (struct arena){.name = "returned", .is_returned = true});
	vector_each(range, returned) {
		heap_add_space(ghc->heap, arena, range->start, range->end);
		heap_add_free(ghc->heap, range->start, range->end - range->start, 1);
	}
}

void ghc_report(struct ghc *ghc)
{
	range_vector returned = {0};
	ghc_find_returned(ghc, &returned);
	add_arenas(ghc, &returned);
	for (struct range rest = ghc->megablocks, range; ranges_next_gap(&returned, &rest, &range);)
		report_range(ghc, range);
	report_returned(ghc, &returned);
	vector_free(&returned);
}
