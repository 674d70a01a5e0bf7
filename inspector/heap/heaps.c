#include "heap/heaps.h"

#include "base/text.h"
#include "heap/late.h"

#include <inttypes.h>

static struct heap *heap_new(struct heaps *heaps, const struct heap_walker *walker)
{
	struct heap *heap = NEW(struct heap);
	*heap = (struct heap){.walker = walker,
	                      .snapshot = heaps->snapshot,
	                      .program = heaps->program,
	                      .journal = heaps->program->journal,
	                      .all = heaps,
	                      .id = heaps->list.count};
	return heap;
}

static void heap_destroy(struct heap *heap)
{
	if (heap->walker->destroy)
		heap->walker->destroy(heap);
	pool_free(&heap->pool);
	vector_free(&heap->arenas);
	vector_free(&heap->spaces);
	vector_free(&heap->free_ranges);
	vector_free(&heap->trimmable);
	vector_free(&heap->mappings);
	vector_free(&heap->excluded);
	vector_free(&heap->in_transit);
	vector_free(&heap->code);
	blocks_free(&heap->blocks);
	pool_set_destroy(heap->pools);
	free(heap);
}

static void run_walker(struct heaps *heaps, const struct heap_walker *walker)
{
	struct heap *heap = heap_new(heaps, walker);
	if (!walker->walk(heap)) {
		heap_destroy(heap);
		return;
	}
	blocks_sort(&heap->blocks);
	ranges_make_disjoint(&heap->spaces);
	ranges_make_disjoint(&heap->free_ranges);
	ranges_merge(&heap->trimmable);
	ranges_merge(&heap->mappings);
	ranges_merge(&heap->excluded);
	ranges_merge(&heap->code);
	vector_push(&heaps->list, heap);
}

// From the innermost heap outwards, so that `spaces` is at each step all that later heaps have claimed.
static void apply_claims(struct heaps *heaps)
{
	for (size_t i = heaps->list.count; i--;) {
		struct heap *heap = heaps->list.items[i];
		blocks_remove(&heap->blocks, &heaps->spaces);
		if (heap->pools)
			pools_add_headers(heap, &heaps->spaces);
		vector_each(space, &heap->spaces)
			vector_push(&heaps->spaces, (struct range){space->start, space->end});
		vector_each(range, &heap->excluded)
			vector_push(&heaps->excluded, *range);
		ranges_merge(&heaps->spaces);
	}
	ranges_merge(&heaps->excluded);
}

static uint64_t smallest_mapping(const struct heap *heap, uint64_t size)
{
	return size - min_u64(size, heap->snapshot->page_size) + 1;
}

static bool is_object(const struct heaps *heaps, const struct area *area)
{
	vector_each(heap, &heaps->list)
		if (ranges_find(&(*heap)->mappings, area->start))
			return area->kind == AREA_FILE || area->kind == AREA_SHARED || area->kind == AREA_ANONYMOUS;
	return area->kind == AREA_ANONYMOUS;
}

static bool walk_unclaimed_mappings(struct heap *heap)
{
	range_vector resident = {0};
	vector_each(area, &heap->all->areas) {
		struct range rest = {area->start, area->end}, gap;
		while (is_object(heap->all, area) && ranges_next_gap(&heap->all->excluded, &rest, &gap)) {
			gap.start = align_up(gap.start, heap->snapshot->word_size);
			resident.count = 0;
			snapshot_resident_ranges(heap->snapshot, gap, &resident);
			uint64_t size = ranges_overlap(&resident, gap.start, gap.end);
			if (!size && !ranges_overlap(&heap->snapshot->residency.swapped, gap.start, gap.end))
				continue;
			vector_push(&heap->all->unclaimed, gap);
			blocks_add(&heap->blocks,
			           &(struct block){
					   .start = gap.start, .end = gap.end, .size = size, .heap = heap->id});
		}
	}
	vector_free(&resident);
	return true;
}

static const struct heap_walker unclaimed_mappings = {
	.name = "mmap",
	.walk = walk_unclaimed_mappings,
	.smallest_request = smallest_mapping,
};

static void warn_of_unknown_malloc(const struct heaps *heaps)
{
	static const char *const consequence =
		"its blocks are not listed, and their memory shows as heap `mmap`; "
		"describe it with --walker, or run the program on the C library's malloc";
	struct program *program = heaps->program;
	bool has_malloc = false;
	vector_each(heap, &heaps->list) {
		if ((*heap)->walker->is_malloc && (*heap)->spaces.count)
			return;
		has_malloc |= (*heap)->walker->is_malloc;
	}
	vector_each(module, &program->modules) {
		bool is_static = program->modules.count <= 2 && has_malloc;
		if (!module_is_system(module) && !is_static && module_find_symbol(module, "malloc")) {
			journal_blind_spot(program->journal, BLIND_SPOT_HEAP,
			                   "%s has an allocator that heapinspect cannot walk: %s", module->name,
			                   consequence);
			return;
		}
	}
	if (!has_malloc)
		journal_blind_spot(program->journal, BLIND_SPOT_HEAP,
		                   "found no allocator that heapinspect can walk: %s", consequence);
}

static void note_header_sizes(struct heaps *heaps)
{
	vector_each(heap, &heaps->list) {
		if (!(*heap)->header_size)
			continue;
		if (!heaps->objects.header_sizes)
			heaps->objects.header_sizes = NEW_ARRAY(uint8_t, heaps->list.count);
		heaps->objects.header_sizes[(*heap)->id] = (*heap)->header_size;
	}
}

static struct error *build_table(struct heaps *heaps)
{
	vector_each(heap, &heaps->list)
		blocks_merge(&heaps->objects, &(*heap)->blocks);
	note_header_sizes(heaps);
	if (heaps->objects.count > MAX_OBJECTS)
		return error_new("the heap has %zu objects, and the limit is %" PRIu32 "; take an earlier snapshot",
		                 heaps->objects.count, MAX_OBJECTS);
	if (address_index_build(&heaps->index, &heaps->objects, heaps->snapshot->word_size))
		return NULL;
	size_t dropped = blocks_drop_overlaps(&heaps->objects, heaps->snapshot->word_size);
	journal_problem(heaps->program->journal, PROBLEM_MISPLACED_BLOCK, 0,
	                "%zu block%s left out for overlapping others or not starting on a word", dropped,
	                plural(dropped));
	address_index_build(&heaps->index, &heaps->objects, heaps->snapshot->word_size);
	return NULL;
}

// A walker that gives up on a torn heap takes it for one in the middle of a collection.
static struct error *run_walkers(struct heaps *heaps, const struct heap_walker *const *walkers)
{
	struct journal *journal = heaps->program->journal;
	for (; *walkers && heaps->list.count < UINT8_MAX - 1; walkers++) {
		size_t count = heaps->list.count;
		run_walker(heaps, *walkers);
		if (!journal->is_approximate)
			continue;
		if ((*walkers)->moves_objects && (heaps->list.count > count || journal->was_bad_moment))
			return error_new(
				"--max-pause cannot work for the heap `%s`: it has a moving collector, so pages "
				"from different moments do not fit together; take a snapshot without that option",
				(*walkers)->name);
		journal->was_bad_moment = false; // another approximate snapshot would be no better
	}
	return NULL;
}

static struct error *walk_all(struct program *program, const struct heap_walker *const *walkers,
                              const struct late_pools *late, struct heaps **ret)
{
	struct heaps *heaps = NEW(struct heaps);
	*heaps = (struct heaps){
		.snapshot = program->snapshot, .program = program, .late = late, .notes.heaps = heaps};
	struct error *error = run_walkers(heaps, walkers);
	if (error) {
		heaps_destroy(heaps);
		return error;
	}
	run_walker(heaps, &late_arena_walker);
	warn_of_unknown_malloc(heaps);
	unread_exclude(heaps);
	apply_claims(heaps);
	areas_find(program, &heaps->spaces, &heaps->areas);
	run_walker(heaps, &unclaimed_mappings);
	error = build_table(heaps);
	if (error) {
		heaps_destroy(heaps);
		return error;
	}
	vector_each(heap, &heaps->list) {
		heaps->notes.author = *heap;
		if ((*heap)->pools)
			pools_annotate(*heap, &heaps->notes);
		if ((*heap)->walker->annotate)
			(*heap)->walker->annotate(*heap, &heaps->notes);
	}
	unread_annotate(heaps);
	*ret = heaps;
	return NULL;
}

struct error *heaps_walk(struct program *program, const struct heap_walker *const *walkers, struct heaps **ret)
{
	return walk_all(program, walkers, NULL, ret);
}

// The walkers meet the same damage as in the first round, which has reported it.
struct error *heaps_walk_again(struct program *program, const struct heap_walker *const *walkers,
                               const struct late_pools *late, struct heaps **ret)
{
	struct journal *journal = program->journal;
	size_t listed = journal->problems.count, counted = journal->problem_count;
	struct error *error = walk_all(program, walkers, late, ret);
	journal->problems.count = listed;
	journal->problem_count = counted;
	return error;
}

void heaps_destroy(struct heaps *heaps)
{
	if (!heaps)
		return;
	vector_each(heap, &heaps->list)
		heap_destroy(*heap);
	vector_free(&heaps->list);
	vector_free(&heaps->spaces);
	vector_free(&heaps->excluded);
	vector_free(&heaps->unclaimed);
	vector_free(&heaps->unread);
	map_free(&heaps->explained_modules);
	vector_free(&heaps->areas);
	blocks_free(&heaps->objects);
	address_index_free(&heaps->index);
	notes_free(&heaps->notes);
	free(heaps);
}
