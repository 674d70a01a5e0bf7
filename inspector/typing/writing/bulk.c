// Following one pointer takes several reads from all over the arrays of objects, and each misses the cache. So a
// round sorts the waiting pointers by their targets into parts. Each part is one task, which alone touches its
// stretch of the arrays: it labels the usual targets and hands on their pointers, to itself or to the next round.
// What needs a decision is left to one thread, in the parts' order, so the number of threads changes nothing.
//
// A task cannot use the reader, which makes layouts and sources. It has tables instead, which follow.c fills in
// from its readings. A target with a pointer that the table does not explain is left to be read.
#include "typing/writing/bulk.h"

#include "base/prefetch.h"

enum {
	PARTS = 256,
	FEWEST_SORTED = 1 << 12,
	LARGEST_ROUND = 1 << 19, // that the reader's pointers wait for; sorting more would only take memory
	MOST_WORDS = 512,        // of a struct with a table
	FAR_AHEAD = 32,
	NEAR_AHEAD = 16,
	USUAL_POINTERS = 4, // of a target and of the neighbours that it leads to
};

struct bulk_part {
	size_t start, end; // among the sorted pointers
	bulk_pointer_vector passed_on, undecided;
};

static void open_table(struct bulk *bulk, const struct source *source, struct field_table *table)
{
	struct typing *typing = bulk->groups->writer->typing;
	struct type *type = source->fact.type;
	uint64_t words = source->usual_size ? type->size >> typing->graph->word_shift : 0;
	bool is_suited =
		!source->usual_size || (words <= MOST_WORDS && layout_of(typing->values, type)->is_plain &&
	                                !catalog_outline(bulk->groups->sources->catalog, type)->has_buffer);
	table->state = is_suited ? TABLE_OPEN : TABLE_UNSUITED;
	while (is_suited && table->sources.count < words)
		vector_push(&table->sources, FIELD_UNKNOWN);
}

bool bulk_serves(struct bulk *bulk, uint32_t source)
{
	if (bulk->groups->sources->list.items[source].usual_count < TRUSTED_AFTER)
		return false;
	while (bulk->tables.count <= source)
		vector_push(&bulk->tables, (struct field_table){0});
	if (bulk->tables.items[source].state == TABLE_UNTRIED)
		open_table(bulk, &bulk->groups->sources->list.items[source], &bulk->tables.items[source]);
	return bulk->tables.items[source].state == TABLE_OPEN;
}

struct field_table *bulk_table_for(struct bulk *bulk, const struct work *work)
{
	uint32_t source = work->route.source;
	bool is_one_target = work->run.type == bulk->groups->sources->list.items[source].fact.type &&
	                     !work->run.offset && work->run.count == 1 && work->run.link == LINK_PLAIN &&
	                     !work->is_unsure && !work->around && !work->may_have_parts;
	return is_one_target && bulk_serves(bulk, source) ? &bulk->tables.items[source] : NULL;
}

// Rounds begin small, because the first targets of each source are all left undecided.
bool bulk_is_full(const struct bulk *bulk)
{
	return bulk->waiting.count >= max_u64(bulk->round_size, FEWEST_SORTED);
}

struct task {
	const struct bulk *bulk;
	struct typing *typing;
	const struct graph *graph;
	struct range objects; // those of its part; none if the round is not sorted
	bulk_pointer_vector nearby, passed_on, undecided;
	uint64_t labelled;
};

/** False, with nothing passed on, if the target has a pointer that the table does not explain. */
static inline bool pass_on_pointers(struct task *task, const struct bulk_pointer *from, const u32_vector *fields)
{
	size_t nearby_count = task->nearby.count, passed_on_count = task->passed_on.count;
	pointers_each(pointer, task->graph, from->target) {
		uint32_t field = pointer->slot < fields->count ? fields->items[pointer->slot] : FIELD_ABSENT;
		if (field == FIELD_ABSENT)
			continue;
		if (field == FIELD_UNKNOWN || field == FIELD_NEEDS_READING || !pointer->is_start) {
			task->nearby.count = nearby_count;
			task->passed_on.count = passed_on_count;
			return false;
		}
		bulk_pointer_vector *into =
			range_holds(task->objects, pointer->target) ? &task->nearby : &task->passed_on;
		vector_push(into, (struct bulk_pointer){.target = pointer->target,
		                                        .holder = from->target,
		                                        .slot = pointer->slot,
		                                        .route = {.source = field, .root = from->route.root}});
	}
	return true;
}

static inline void follow(struct task *task, const struct bulk_pointer *pointer)
{
	const struct bulk *bulk = task->bulk;
	uint32_t id = pointer->route.source;
	const struct source *source = &bulk->groups->sources->list.items[id];
	const struct label *label = typing_label(task->typing, pointer->target);
	if (label_explains(label, source))
		return;
	if (!label->form && id < bulk->tables.count && bulk->tables.items[id].state == TABLE_OPEN &&
	    is_usual_target(bulk->groups, source, pointer->target) &&
	    pass_on_pointers(task, pointer, &bulk->tables.items[id].sources)) {
		packed_set(&task->typing->label_of, pointer->target, source->usual_label);
		task->labelled++;
	} else {
		vector_push(&task->undecided, *pointer);
	}
}

PREFETCHER prefetch_targets(const struct task *task, uint32_t far, uint32_t near)
{
	const struct graph *graph = task->graph;
	packed_prefetch(&task->typing->label_of, far);
	__builtin_prefetch(&graph->objects->sizes[far]);
	__builtin_prefetch(&graph->first[far]);
	__builtin_prefetch(&graph->pointers.items[graph->first[near]]);
	__builtin_prefetch(&graph->pointers.items[graph->first[near] + USUAL_POINTERS]);
}

static void follow_range(struct task *task, const struct bulk_pointer *next, const struct bulk_pointer *end)
{
	for (; next < end; next++) {
		if (end - next > FAR_AHEAD)
			prefetch_targets(task, next[FAR_AHEAD].target, next[NEAR_AHEAD].target);
		for (struct bulk_pointer pointer = *next;; pointer = vector_pop(&task->nearby)) {
			follow(task, &pointer);
			if (!task->nearby.count)
				break;
		}
	}
}

static struct task task_begin(const struct bulk *bulk)
{
	struct typing *typing = bulk->groups->writer->typing;
	return (struct task){.bulk = bulk, .typing = typing, .graph = typing->graph};
}

static void run_small_round(struct bulk *bulk)
{
	struct task task = task_begin(bulk);
	task.undecided = bulk->undecided;
	task.passed_on = bulk->sorted;
	task.passed_on.count = 0;
	follow_range(&task, bulk->waiting.items, bulk->waiting.items + bulk->waiting.count);
	bulk->sorted = bulk->waiting;
	bulk->waiting = task.passed_on;
	bulk->undecided = task.undecided;
	bulk->groups->writer->written += task.labelled;
}

// A stable counting sort.
static void sort_into_parts(struct bulk *bulk, unsigned shift)
{
	size_t places[PARTS] = {0}, total = 0;
	vector_each(pointer, &bulk->waiting)
		places[pointer->target >> shift]++;
	for (size_t i = 0; i < PARTS; i++) {
		bulk->parts[i].start = total;
		bulk->parts[i].end = total += places[i];
		places[i] = bulk->parts[i].start;
	}
	struct bulk_pointer *sorted = vector_reserve(&bulk->sorted, total);
	vector_each(pointer, &bulk->waiting)
		sorted[places[pointer->target >> shift]++] = *pointer;
	bulk->waiting.count = 0;
}

static void move_all(bulk_pointer_vector *into, bulk_pointer_vector *from)
{
	vector_reserve(into, into->count + from->count);
	if (from->count)
		memcpy(into->items + into->count, from->items, from->count * sizeof *from->items);
	into->count += from->count;
	from->count = 0;
}

static void run_sorted_round(struct bulk *bulk)
{
	unsigned shift = 0;
	while (bulk->groups->facts->graph->object_count >> shift >= PARTS)
		shift++;
	bulk->parts = bulk->parts ?: NEW_ARRAY(struct bulk_part, PARTS);
	sort_into_parts(bulk, shift);
	uint64_t labelled = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : labelled)
	for (uint64_t i = 0; i < PARTS; i++) {
		struct bulk_part *part = &bulk->parts[i];
		struct task task = task_begin(bulk);
		task.objects = (struct range){.start = i << shift, .end = (i + 1) << shift};
		task.passed_on = part->passed_on;
		task.undecided = part->undecided;
		follow_range(&task, bulk->sorted.items + part->start, bulk->sorted.items + part->end);
		part->passed_on = task.passed_on;
		part->undecided = task.undecided;
		labelled += task.labelled;
		vector_free(&task.nearby);
	}
	for (size_t i = 0; i < PARTS; i++) {
		move_all(&bulk->waiting, &bulk->parts[i].passed_on);
		move_all(&bulk->undecided, &bulk->parts[i].undecided);
	}
	bulk->groups->writer->written += labelled;
	bulk->round_size = min_u64(2 * max_u64(bulk->round_size, FEWEST_SORTED), LARGEST_ROUND);
}

void bulk_run_round(struct bulk *bulk)
{
	bulk->undecided.count = 0;
	if (bulk->waiting.count >= FEWEST_SORTED)
		run_sorted_round(bulk);
	else
		run_small_round(bulk);
}

void bulk_free(struct bulk *bulk)
{
	vector_each(table, &bulk->tables)
		vector_free(&table->sources);
	vector_free(&bulk->tables);
	vector_free(&bulk->waiting);
	vector_free(&bulk->undecided);
	vector_free(&bulk->sorted);
	for (size_t i = 0; bulk->parts && i < PARTS; i++) {
		vector_free(&bulk->parts[i].passed_on);
		vector_free(&bulk->parts[i].undecided);
	}
	free(bulk->parts);
}
