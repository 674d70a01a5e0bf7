// The pointers in objects. Each task reads a batch of neighbours in address order and keeps the words that are in
// the heaps' range. It then looks those up together, which lets it prefetch. Batches are joined in their order, so
// the result does not depend on the number of threads.
#include "base/bitmap.h"
#include "scan/scan.h"

enum {
	BATCH_OBJECTS = 1 << 13,
	ROUND_BATCHES = 128,
	MAX_WAITING = 1 << 11,
	WORDS_AT_ONCE = 256,
	LOOK_AHEAD = 32,
	RESERVED_FOR_ROOTS = 1 << 16
};

struct candidate {
	uint64_t value;
	uint32_t holder, slot;
};

struct task {
	struct graph *graph;
	const struct heaps *heaps;
	struct range modules, hull; // the latter of all objects and spaces
	struct range no_modules;    // the gap between modules that a first word last pointed into
	bool has_collected_heap;

	struct extent extent;
	uintptr_t fetched;
	const struct index_region *region; // the last that a word pointed into
	struct candidate waiting[MAX_WAITING + WORDS_AT_ONCE];
	const struct index_region *regions[MAX_WAITING + WORDS_AT_ONCE];
	size_t waiting_count;
	pointer_vector
		pointers; // of its batches in this round. Until they are joined, first[] counts each object's
};

static void note_stray(struct task *task, const struct candidate *candidate)
{
	if (!(candidate->value & (2 * task->graph->word_size - 1)) &&
	    ranges_find(&task->heaps->spaces, candidate->value))
		bitmap_set(task->graph->has_stray_word, candidate->holder);
}

static void find_regions(struct task *task)
{
	const struct index_region *last = task->region;
	for (size_t i = 0; i < task->waiting_count; i++) {
		uint64_t value = task->waiting[i].value;
		const struct index_region *region = value - last->start < last->end - last->start
		                                            ? last
		                                            : ranges_find(&task->heaps->index.regions, value);
		task->regions[i] = region;
		last = region ? region : last;
	}
	task->region = last;
}

static void look_up_waiting(struct task *task)
{
	const struct heaps *heaps = task->heaps;
	size_t count = task->waiting_count;
	find_regions(task);
	vector_reserve(&task->pointers, task->pointers.count + count);
	struct pointer *into = task->pointers.items + task->pointers.count;
	for (size_t i = 0; i < count; i++) {
		const struct candidate *next = &task->waiting[i];
		const struct index_region *region = task->regions[i];
		const struct index_region *later = count - i > LOOK_AHEAD ? task->regions[i + LOOK_AHEAD] : NULL;
		if (later && later->cells)
			address_index_prefetch(&heaps->index, later, next[LOOK_AHEAD].value);
		bool is_start = false;
		uint32_t target =
			region ? address_index_find_in(&heaps->index, region, next->value, &is_start) : NO_OBJECT;
		if (target == NO_OBJECT)
			note_stray(task, next);
		if (target == NO_OBJECT || target == next->holder ||
		    (task->has_collected_heap && heaps_is_collected(heaps, target)))
			continue;
		enum link_kind link = scan_link(heaps, next->value, target, is_start);
		if (link == LINK_PLAIN && heaps_is_mapping(heaps, next->holder))
			link = LINK_BORROWED;
		// In one piece: setting a member afterwards makes gcc go through memory, at twice the time.
		*into++ =
			(struct pointer){.target = target, .slot = next->slot, .link = link, .is_start = is_start};
		task->graph->first[next->holder]++;
	}
	task->pointers.count = into - task->pointers.items;
	task->waiting_count = 0;
}

static void check_first_word(struct task *task, uint32_t object, uint64_t value)
{
	const struct program *program = task->heaps->program;
	size_t next = ranges_index(&program->modules, value);
	if (next < program->modules.count && program->modules.items[next].start <= value)
		bitmap_set(task->graph->begins_in_module, object);
	else if (next && next < program->modules.count)
		task->no_modules =
			(struct range){program->modules.items[next - 1].end, program->modules.items[next].start};
}

static inline __attribute__((always_inline)) void scan_words(struct task *task, uint32_t object,
                                                             const uint8_t *bytes, uint64_t slot, uint64_t count,
                                                             unsigned word_size)
{
	uint64_t lowest = task->hull.start, breadth = task->hull.end - lowest;
	uint64_t first = !slot && count ? load_number(bytes, word_size) : 0;
	if ((int)range_holds(task->modules, first) & !range_holds(task->no_modules, first)) // one branch, not two
		check_first_word(task, object, first);
	for (uint64_t i = 0; i < count;) {
		struct candidate *into = task->waiting + task->waiting_count;
		for (uint64_t end = min_u64(count, i + WORDS_AT_ONCE); i < end; i++) {
			uint64_t value = load_number(bytes + i * word_size, word_size);
			if (value - lowest < breadth)
				*into++ = (struct candidate){
					.value = value, .holder = object, .slot = min_u64(slot + i, LAST_SLOT)};
		}
		task->waiting_count = into - task->waiting;
		if (task->waiting_count >= MAX_WAITING)
			look_up_waiting(task);
	}
}

static inline __attribute__((always_inline)) void scan_stretch(struct task *task, uint32_t object,
                                                               const uint8_t *bytes, uint64_t offset, uint64_t size)
{
	if (task->graph->word_size == 8)
		scan_words(task, object, bytes, offset / 8, size / 8, 8);
	else
		scan_words(task, object, bytes, offset / 4, size / 4, 4);
}

static void scan_object(struct task *task, uint32_t object)
{
	const struct snapshot *snapshot = task->heaps->snapshot;
	uint64_t start = block_start(&task->heaps->objects, object), end = block_end(&task->heaps->objects, object);
	if (start >= task->extent.start && end <= task->extent.end) {
		const uint8_t *bytes = task->extent.bytes + (start - task->extent.start);
		prefetch_stream(&task->fetched, bytes);
		scan_stretch(task, object, bytes, 0, end - start);
		return;
	}
	struct range rest = {start, end};
	for (struct extent stored; snapshot_next_stored(snapshot, &rest, &stored);)
		scan_stretch(task, object, stored.bytes, stored.start - start, stored.end - stored.start);
	const struct extent *extent = ranges_find(&snapshot->extents, end - 1);
	if (extent && extent->bytes)
		task->extent = *extent;
}

/** The walkers' references, sorted by holder and slot. */
struct noted {
	uint32_t *first; // by object; NULL if there are none
	struct pointer *pointers;
};

static int compare_slots(const void *left, const void *right)
{
	const struct pointer *a = left, *b = right;
	if (a->slot != b->slot)
		return COMPARE(a->slot, b->slot);
	return a->is_precise != b->is_precise ? COMPARE(b->is_precise, a->is_precise)
	                                      : COMPARE(a->target, b->target);
}

static struct noted sort_noted(const struct graph *graph)
{
	const reference_vector *references = &graph->heaps->notes.references;
	if (!references->count)
		return (struct noted){0};
	struct noted noted = {.first = NEW_ARRAY(uint32_t, (size_t)graph->object_count + 2),
	                      .pointers = NEW_ARRAY(struct pointer, references->count)};
	vector_each(reference, references)
		noted.first[reference->holder + 2]++;
	for (size_t i = 0; i < graph->object_count; i++)
		noted.first[i + 2] += noted.first[i + 1];
	vector_each(reference, references)
		noted.pointers[noted.first[reference->holder + 1]++] =
			(struct pointer){.target = reference->target,
		                         .slot = min_u64(reference->slot, LAST_SLOT),
		                         .is_start = true,
		                         .link = reference->link,
		                         .is_precise = true};
	return noted;
}

// A noted reference replaces what the scan found in the same word.
static void add_noted(struct task *task, const struct noted *noted, uint32_t object)
{
	look_up_waiting(task);
	uint32_t *count = &task->graph->first[object];
	size_t begin = task->pointers.count - *count;
	bool is_sorted = true;
	for (uint32_t i = noted->first[object]; i < noted->first[object + 1]; i++) {
		is_sorted &= task->pointers.count == begin ||
		             vector_last(&task->pointers)->slot < noted->pointers[i].slot;
		vector_push(&task->pointers, noted->pointers[i]);
	}
	struct pointer *pointers = task->pointers.items + begin;
	size_t total = task->pointers.count - begin, kept = is_sorted ? total : 0;
	if (!is_sorted)
		qsort(pointers, total, sizeof *pointers, compare_slots);
	for (size_t i = kept; i < total; i++)
		if (!kept || pointers[i].is_precise || pointers[i].slot != pointers[kept - 1].slot)
			pointers[kept++] = pointers[i];
	task->pointers.count = begin + kept;
	*count = kept;
}

static void scan_batch(struct task *task, const struct noted *noted, struct range objects)
{
	const uint64_t *is_precise = task->heaps->notes.is_precise;
	for (uint32_t object = objects.start; object < objects.end; object++) {
		if (!is_precise || !bitmap_get(is_precise, object))
			scan_object(task, object);
		if (noted->first && noted->first[object] != noted->first[object + 1])
			add_noted(task, noted, object);
	}
	look_up_waiting(task);
}

static struct range batch_objects(const struct graph *graph, size_t batch)
{
	return (struct range){batch * BATCH_OBJECTS, min_u64((batch + 1) * BATCH_OBJECTS, graph->object_count)};
}

/** Where a task has put a batch's pointers. */
struct batch {
	const struct task *task;
	size_t start, count;
	size_t first; // among the graph's
};

static void reserve_pointers(struct graph *graph, struct batch *batches, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		batches[i].first = graph->pointers.count;
		graph->pointers.count += batches[i].count;
	}
	vector_reserve(&graph->pointers, graph->pointers.count + RESERVED_FOR_ROOTS);
}

static void join_batch(struct graph *graph, const struct batch *batch, struct range objects)
{
	for (size_t object = objects.start, next = batch->first; object < objects.end; object++) {
		uint32_t own = graph->first[object];
		graph->first[object] = next;
		next += own;
	}
	if (batch->count)
		memcpy(graph->pointers.items + batch->first, batch->task->pointers.items + batch->start,
		       batch->count * sizeof *graph->pointers.items);
}

static struct task *task_new(struct graph *graph)
{
	const struct heaps *heaps = graph->heaps;
	struct task *task = NEW(struct task);
	task->graph = graph;
	task->heaps = heaps;
	task->region = heaps->index.regions.items;
	task->hull = (struct range){heaps->index.lowest, heaps->index.lowest + heaps->index.breadth};
	if (heaps->spaces.count)
		task->hull = (struct range){min_u64(task->hull.start, heaps->spaces.items[0].start),
		                            max_u64(task->hull.end, vector_last(&heaps->spaces)->end)};
	if (heaps->program->modules.count)
		task->modules = (struct range){heaps->program->modules.items[0].start,
		                               vector_last(&heaps->program->modules)->end};
	task->has_collected_heap = heaps->notes.is_collected;
	vector_each(heap, &heaps->list)
		task->has_collected_heap |= (*heap)->walker->is_collected;
	return task;
}

// In rounds, so that the tasks' own copies of the pointers stay small.
void scan_objects(struct graph *graph)
{
	graph->first = NEW_FULL_ARRAY(uint32_t, (size_t)graph->object_count + 1);
	graph->begins_in_module = bitmap_new(graph->object_count);
	graph->has_stray_word = bitmap_new(graph->object_count);
	struct noted noted = sort_noted(graph);
	size_t total = ((size_t)graph->object_count + BATCH_OBJECTS - 1) / BATCH_OBJECTS;
	struct batch batches[ROUND_BATCHES];
#pragma omp parallel if (total > 1)
	{
		AUTO_FREE struct task *task = task_new(graph);
		for (size_t done = 0; done < total; done += ROUND_BATCHES) {
			size_t count = min_u64(total - done, ROUND_BATCHES);
			task->pointers.count = 0;
#pragma omp for schedule(dynamic)
			for (size_t i = 0; i < count; i++) {
				size_t start = task->pointers.count;
				scan_batch(task, &noted, batch_objects(graph, done + i));
				batches[i] = (struct batch){
					.task = task, .start = start, .count = task->pointers.count - start};
			}
#pragma omp single
			reserve_pointers(graph, batches, count);
#pragma omp for schedule(static)
			for (size_t i = 0; i < count; i++)
				join_batch(graph, &batches[i], batch_objects(graph, done + i));
		}
		vector_free(&task->pointers);
	}
	free(noted.first);
	free(noted.pointers);
}
