#include "analysis/usage.h"

#include "heap/pools.h"

void usage_add(const struct usage *usage, struct amount *amount, uint64_t start, uint64_t end)
{
	amount->virtual += end - start;
	amount->resident += ranges_overlap(&usage->resident, start, end);
	amount->swapped += ranges_overlap(&usage->snapshot->residency.swapped, start, end);
}

/** The row of the arena that holds the address, among a heap's rows. */
static struct arena_usage *arena_at(struct arena_usage *rows, uint64_t address)
{
	const struct space *space = ranges_find(&rows->heap->spaces, address);
	return space && space->arena < rows->heap->arenas.count ? &rows[space->arena] : rows;
}

static void measure_spaces(const struct usage *usage, struct arena_usage *rows, const range_vector *inner)
{
	const struct heap *heap = rows->heap;
	vector_each(space, &heap->spaces) {
		struct arena_usage *row = arena_at(rows, space->start);
		row->lent += ranges_overlap(inner, space->start, space->end);
		for (struct range rest = {space->start, space->end}, gap; ranges_next_gap(inner, &rest, &gap);)
			usage_add(usage, &row->all, gap.start, gap.end);
	}
	vector_each(range, &heap->free_ranges) {
		struct arena_usage *row = arena_at(rows, range->start);
		row->free_count += range->count;
		usage_add(usage, &row->free, range->start, range->end);
	}
	vector_each(range, &heap->trimmable)
		usage_add(usage, &arena_at(rows, range->start)->trimmable, range->start, range->end);
}

// Most objects lie in the same space and the same resident range as the one before.
static void measure_objects(const struct usage *usage, const struct heaps *heaps, const size_t *first_rows)
{
	const struct blocks *objects = &heaps->objects;
	struct arena_usage *row = NULL;
	uint64_t same_until = 0;
	for (size_t object = 0; object < objects->count; object++) {
		uint64_t start = block_start(objects, object), end = block_end(objects, object);
		const struct heap *heap = heaps_heap_of(heaps, object);
		if (!heap->arenas.count)
			continue;
		if (row && row->heap == heap && end <= same_until) {
			row->used.virtual += end - start;
			row->used.resident += end - start;
		} else {
			row = arena_at(&usage->arenas.items[first_rows[heap->id]], start);
			usage_add(usage, &row->used, start, end);
			const struct space *space = ranges_find(&heap->spaces, start);
			const struct range *resident = ranges_find(&usage->resident, start);
			same_until = space && resident ? min_u64(space->end, resident->end) : 0;
		}
		row->used_count++;
	}
}

struct usage *usage_measure(const struct heaps *heaps)
{
	struct usage *usage = NEW(struct usage);
	usage->snapshot = heaps->snapshot;
	snapshot_resident_ranges(heaps->snapshot, (struct range){0, UINT64_MAX}, &usage->resident);
	AUTO_FREE size_t *first_rows = NEW_ARRAY(size_t, heaps->list.count);
	vector_each(heap, &heaps->list) {
		first_rows[(*heap)->id] = usage->arenas.count;
		vector_each(arena, &(*heap)->arenas)
			vector_push(&usage->arenas,
			            (struct arena_usage){
					    .heap = *heap,
					    .arena = arena,
					    .is_pool = heap_pool_of_arena(*heap, arena - (*heap)->arenas.items)});
	}
	range_vector inner = {0};
	for (size_t i = heaps->list.count; i--;) {
		const struct heap *heap = heaps->list.items[i];
		if (heap->arenas.count)
			measure_spaces(usage, &usage->arenas.items[first_rows[i]], &inner);
		vector_each(space, &heap->spaces)
			vector_push(&inner, (struct range){space->start, space->end});
		ranges_merge(&inner);
	}
	vector_free(&inner);
	measure_objects(usage, heaps, first_rows);
	return usage;
}

void usage_destroy(struct usage *usage)
{
	if (!usage)
		return;
	vector_free(&usage->resident);
	vector_free(&usage->arenas);
	free(usage);
}
