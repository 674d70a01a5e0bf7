// The pointers in objects. Each task reads a batch of neighbours in address order and keeps the words that are in
// the heaps' range. It then looks those up together, which lets it prefetch. Batches are joined in their order, so
// the result does not depend on the number of threads.
#include "base/bitmap.h"
#include "scan/scan.h"

enum {
	BATCH_OBJECTS = 1 << 13,
	MAX_WAITING = 1 << 12,
	LOOK_AHEAD = 16,
	READ_AHEAD = 1024,
	ROOM_FOR_ROOTS = 1 << 16
};

struct candidate {
	uint64_t value;
	const struct index_region *region;
	uint32_t holder, slot;
};

struct task {
	struct graph *graph;
	const struct heaps *heaps;
	struct range modules, hull; // the latter of all objects and spaces
	bool has_collected_heap;

	struct extent extent;
	const struct index_region *region; // the last that a word pointed into
	struct candidate waiting[MAX_WAITING];
	size_t waiting_count;
	pointer_vector pointers; // of all its batches. Until they are joined, first[] counts each object's
};

static void note_stray(struct task *task, const struct candidate *candidate)
{
	if (!(candidate->value & (2 * task->graph->word_size - 1)) &&
	    ranges_find(&task->heaps->spaces, candidate->value))
		bitmap_set(task->graph->has_stray_word, candidate->holder);
}

static void look_up_waiting(struct task *task)
{
	const struct heaps *heaps = task->heaps;
	size_t count = 0;
	for (size_t i = 0; i < task->waiting_count; i++) {
		struct candidate candidate = task->waiting[i];
		candidate.region = task->region;
		if (candidate.value < candidate.region->start || candidate.value >= candidate.region->end)
			candidate.region = ranges_find(&heaps->index.regions, candidate.value);
		if (candidate.region) {
			task->region = candidate.region;
			task->waiting[count++] = candidate;
		} else {
			note_stray(task, &candidate);
		}
	}
	vector_reserve(&task->pointers, task->pointers.count + count);
	for (const struct candidate *next = task->waiting, *end = next + count; next < end; next++) {
		if (end - next > LOOK_AHEAD && next[LOOK_AHEAD].region->cells)
			__builtin_prefetch(
				address_index_cell(&heaps->index, next[LOOK_AHEAD].region, next[LOOK_AHEAD].value));
		bool is_start;
		uint32_t target = address_index_find_in(&heaps->index, next->region, next->value, &is_start);
		if (target == NO_OBJECT)
			note_stray(task, next);
		if (target == NO_OBJECT || target == next->holder ||
		    (task->has_collected_heap && heaps_is_collected(heaps, target)))
			continue;
		struct pointer pointer = scan_pointer(heaps, next->value, target, is_start);
		pointer.slot = next->slot;
		pointer.is_doubtful |= heaps_is_mapping(heaps, next->holder);
		task->pointers.items[task->pointers.count++] = pointer;
		task->graph->first[next->holder]++;
	}
	task->waiting_count = 0;
}

static inline void scan_words(struct task *task, uint32_t object, const uint8_t *bytes, uint64_t slot,
                              uint64_t count, unsigned word_size)
{
	uint64_t lowest = task->hull.start, breadth = task->hull.end - lowest;
	if (!slot && count &&
	    load_number(bytes, word_size) - task->modules.start < task->modules.end - task->modules.start &&
	    program_module_at(task->heaps->program, load_number(bytes, word_size)))
		bitmap_set(task->graph->begins_in_module, object);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t value = load_number(bytes + i * word_size, word_size);
		if (value - lowest >= breadth)
			continue;
		task->waiting[task->waiting_count++] =
			(struct candidate){value, NULL, object, min_u64(slot + i, LAST_SLOT)};
		if (task->waiting_count == MAX_WAITING)
			look_up_waiting(task);
	}
}

static inline void scan_stretch(struct task *task, uint32_t object, const uint8_t *bytes, uint64_t offset,
                                uint64_t size)
{
	if (task->graph->word_size == 8)
		scan_words(task, object, bytes, offset / 8, size / 8, 8);
	else
		scan_words(task, object, bytes, offset / 4, size / 4, 4);
}

static void scan_object(struct task *task, uint32_t object)
{
	const struct snapshot *snapshot = task->heaps->snapshot;
	uint64_t start = task->heaps->objects.starts[object], end = block_end(&task->heaps->objects, object);
	if (start >= task->extent.start && end <= task->extent.end) {
		const uint8_t *bytes = task->extent.bytes + (start - task->extent.start);
		if (task->extent.end - start > READ_AHEAD)
			__builtin_prefetch(bytes + READ_AHEAD);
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
	struct noted noted = {NEW_ARRAY(uint32_t, (size_t)graph->object_count + 2),
	                      NEW_ARRAY(struct pointer, references->count)};
	vector_each(reference, references)
		noted.first[reference->holder + 2]++;
	for (size_t i = 0; i < graph->object_count; i++)
		noted.first[i + 2] += noted.first[i + 1];
	vector_each(reference, references)
		noted.pointers[noted.first[reference->holder + 1]++] =
			(struct pointer){reference->target, min_u64(reference->slot, LAST_SLOT), .is_start = true,
		                         .is_doubtful = reference->is_weak, .is_precise = true};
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

static void join_batches(struct graph *graph, pointer_vector *batches, size_t count)
{
	AUTO_FREE size_t *starts = NEW_ARRAY(size_t, count + 1);
	for (size_t i = 0; i < count; i++)
		starts[i + 1] = starts[i] + batches[i].count;
	graph->pointers.count = starts[count];
	vector_reserve(&graph->pointers, graph->pointers.count + ROOM_FOR_ROOTS);
#pragma omp parallel for schedule(static) if (count > 1)
	for (size_t i = 0; i < count; i++) {
		struct range objects = batch_objects(graph, i);
		for (size_t object = objects.start, next = starts[i]; object < objects.end; object++) {
			uint32_t own = graph->first[object];
			graph->first[object] = next;
			next += own;
		}
		if (batches[i].count)
			memcpy(graph->pointers.items + starts[i], batches[i].items,
			       batches[i].count * sizeof *batches[i].items);
	}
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

void scan_objects(struct graph *graph)
{
	graph->first = NEW_ARRAY(uint32_t, (size_t)graph->object_count + 1);
	graph->begins_in_module = bitmap_new(graph->object_count);
	graph->has_stray_word = bitmap_new(graph->object_count);
	struct noted noted = sort_noted(graph);
	size_t count = ((size_t)graph->object_count + BATCH_OBJECTS - 1) / BATCH_OBJECTS;
	AUTO_FREE pointer_vector *batches = NEW_ARRAY(pointer_vector, count);
	VECTOR(struct pointer *) stores = {0};
#pragma omp parallel if (count > 1)
	{
		AUTO_FREE struct task *task = task_new(graph);
		u64_vector own = {0};
#pragma omp for schedule(dynamic) nowait
		for (size_t i = 0; i < count; i++) {
			size_t before = task->pointers.count;
			scan_batch(task, &noted, batch_objects(graph, i));
			batches[i].count = task->pointers.count - before;
			vector_push(&own, i);
		}
		struct pointer *next = task->pointers.items;
		vector_each(batch, &own) {
			batches[*batch].items = next;
			next += batches[*batch].count;
		}
		vector_free(&own);
#pragma omp critical
		vector_push(&stores, task->pointers.items);
	}
	join_batches(graph, batches, count);
	vector_each(store, &stores)
		free(*store);
	vector_free(&stores);
	free(noted.first);
	free(noted.pointers);
}
