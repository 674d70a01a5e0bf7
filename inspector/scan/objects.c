// The pointers in objects: those that the sieve finds, and those that walkers have noted. Each task takes batches
// of neighbours. Batches are joined in their order, so the result does not depend on the number of threads.
#include "scan/scan.h"
#include "scan/sieve.h"

#include <omp.h>

enum { BATCH_OBJECTS = 1 << 13, ROUND_BATCHES = 64, JOINED_AT_ONCE = 16, RESERVED_FOR_ROOTS = 1 << 16 };

struct task {
	struct graph *graph;
	struct sieve *sieve;
	pointer_vector sieved; // of one batch, if there are noted ones to add
	pointer_vector
		pointers; // of its batches in this round. Until they are joined, first[] counts each object's
	char padding[CACHE_LINE]; // or threads would write to the same lines
};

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

// What points from a mapping that no heap claims may be anything.
static void doubt_mappings(const struct graph *graph, struct range objects, struct pointer *pointer)
{
	const range_vector *mappings = &graph->heaps->unclaimed;
	if (!ranges_overlap(mappings, block_start(graph->objects, objects.start),
	                    block_end(graph->objects, objects.end - 1)))
		return;
	for (uint32_t object = objects.start; object < objects.end; object++)
		for (const struct pointer *end = pointer + graph->first[object]; pointer < end; pointer++)
			if (pointer->link == LINK_PLAIN && heaps_is_mapping(graph->heaps, object))
				pointer->link = LINK_BORROWED;
}

static void scan_batch(struct task *task, const struct noted *noted, struct range objects)
{
	bool has_noted = noted->first && noted->first[objects.start] != noted->first[objects.end];
	pointer_vector *sieved = has_noted ? &task->sieved : &task->pointers;
	task->sieved.count = 0;
	size_t next = sieved->count;
	sieve_objects(task->sieve, objects, sieved);
	doubt_mappings(task->graph, objects, sieved->items + next);
	for (uint32_t object = objects.start; has_noted && object < objects.end; object++) {
		for (size_t end = next + task->graph->first[object]; next < end; next++)
			vector_push(&task->pointers, sieved->items[next]);
		if (noted->first[object] != noted->first[object + 1])
			add_noted(task, noted, object);
	}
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

static void scan_round(struct graph *graph, const struct noted *noted, struct task *tasks, struct range round)
{
	struct batch batches[ROUND_BATCHES];
	size_t count = round.end - round.start;
#pragma omp taskloop grainsize(1) shared(batches)
	for (size_t i = 0; i < count; i++) {
		struct task *task = &tasks[omp_get_thread_num()];
		size_t start = task->pointers.count;
		scan_batch(task, noted, batch_objects(graph, round.start + i));
		batches[i] = (struct batch){.task = task, .start = start, .count = task->pointers.count - start};
	}
	reserve_pointers(graph, batches, count);
#pragma omp taskloop grainsize(JOINED_AT_ONCE) shared(batches)
	for (size_t i = 0; i < count; i++)
		join_batch(graph, &batches[i], batch_objects(graph, round.start + i));
}

// In rounds, so that the tasks' own copies of the pointers stay small.
void scan_objects(void *context)
{
	struct graph *graph = context;
	graph->begins_in_module = bitmap_new(graph->object_count);
	graph->has_stray_word = bitmap_new(graph->object_count);
	struct noted noted = sort_noted(graph);
	size_t total = ((size_t)graph->object_count + BATCH_OBJECTS - 1) / BATCH_OBJECTS,
	       threads = omp_get_num_threads();
	AUTO_FREE struct task *tasks = NEW_ARRAY(struct task, threads);
	for (size_t i = 0; i < threads; i++)
		tasks[i] = (struct task){.graph = graph, .sieve = sieve_new(graph)};
	for (size_t done = 0; done < total; done += ROUND_BATCHES) {
		scan_round(graph, &noted, tasks, (struct range){done, min_u64(done + ROUND_BATCHES, total)});
		for (size_t i = 0; i < threads; i++)
			tasks[i].pointers.count = 0;
	}
	for (size_t i = 0; i < threads; i++) {
		free(tasks[i].sieve);
		vector_free(&tasks[i].sieved);
		vector_free(&tasks[i].pointers);
	}
	free(noted.first);
	free(noted.pointers);
}
