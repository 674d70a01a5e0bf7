// Following one pointer takes several reads from all over the arrays of objects, and each misses the cache. So many
// pointers wait in an elevator, and a round serves one of its stops. Each part there is one task, which alone
// touches its stretch of the arrays: it labels the usual targets and hands on their pointers, to itself or to the
// elevator. What needs a decision is left to one thread, in the parts' order, so the number of threads changes
// nothing.
//
// A task does not use the reader. It has tables instead, which follow.c fills in from its readings. A target with a
// pointer that the table does not explain is left to be read. The containers of the others go to containers.c.
#include "typing/writing/bulk.h"

#include "scan/gather.h"
#include "typing/writing/visitor.h"

enum {
	MOST_UNDECIDED = 512, // of a task. Deciding them may earn the trust that the others need
	DENSE_ONE_IN = 32,    // objects of a part, for which a pointer waits
	FETCHED_POINTERS = 4, // at most, for each object of such a part
	MOST_WORDS = 512,     // of a struct with a table
};

static bool has_hint(const struct layout *layout)
{
	vector_each(step, &layout->steps)
		if (step->rule)
			return true;
	return false;
}

static void open_table(struct bulk *bulk, const struct source *source, struct field_table *table)
{
	table->state = TABLE_OPEN;
	if (!source->usual_size) // strings have no pointers
		return;
	const struct typing *typing = bulk->groups->writer->typing;
	const struct layout *layout = layout_of(typing->values, source->fact.type);
	unsigned word_shift = typing->graph->word_shift;
	uint64_t words = layout->type->size >> word_shift;
	if (words > MOST_WORDS || has_hint(layout) ||
	    catalog_outline(bulk->groups->sources->catalog, source->fact.type)->has_buffer) {
		table->state = TABLE_UNSUITED;
		return;
	}
	table->has_containers = !layout->is_plain;
	bulk->has_containers |= table->has_containers;
	while (table->sources.count < words)
		vector_push(&table->sources, table->has_containers ? FIELD_ABSENT : FIELD_UNKNOWN);
	vector_each(step, &layout->steps)
		if (step->kind < STEP_REPEAT && step->offset >> word_shift < words)
			table->sources.items[step->offset >> word_shift] = FIELD_UNKNOWN;
}

static void add_tables(struct bulk *bulk)
{
	while (bulk->tables.count < bulk->groups->sources->list.count)
		vector_push(&bulk->tables, (struct field_table){0});
}

bool bulk_serves(struct bulk *bulk, uint32_t source)
{
	if (bulk->groups->sources->list.items[source].usual_count < TRUSTED_AFTER)
		return false;
	add_tables(bulk);
	if (bulk->tables.items[source].state == TABLE_UNTRIED)
		open_table(bulk, &bulk->groups->sources->list.items[source], &bulk->tables.items[source]);
	return bulk->tables.items[source].state == TABLE_OPEN;
}

struct field_table *bulk_table_for(struct bulk *bulk, const struct work *work)
{
	uint32_t source = work->route.source;
	bool is_one_target = work->run.type == bulk->groups->sources->list.items[source].fact.type &&
	                     !work->run.offset && work->run.count == 1 && work->run.link == LINK_PLAIN &&
	                     !work->is_unsure && !work->around && !work->may_have_parts && !work->skips_members;
	return is_one_target && bulk_serves(bulk, source) ? &bulk->tables.items[source] : NULL;
}

_Static_assert((int)POINTERS_IN_BUNDLE <= (int)MOST_GATHERED, "a bundle's targets are gathered at once");

struct bulk_task {
	const struct bulk *bulk;
	struct range objects; // those of its part; none if the round is not sorted
	held_vector held;
	bulk_pointer_vector nearby, far; // the pointers that it has passed on, into its objects and beyond
	bulk_pointer_vector undecided;
	bulk_pointer_vector unread; // to targets that it has labelled, and whose table does not explain them
	bulk_pointer_vector container_holders; // to the others that it has labelled, if they have containers
	uint64_t labelled;
	char padding[CACHE_LINE]; // or threads would write to the same lines
};

/** Labels the usual targets. Gives those that have pointers, tagged with the index of the pointer to them. */
static size_t label_targets(struct bulk_task *task, const struct bulk_pointer *pointers, size_t count,
                            struct tagged_node *ret)
{
	const struct groups *groups = task->bulk->groups;
	const struct typing *typing = groups->writer->typing;
	const struct source *sources = groups->sources->list.items;
	struct {
		uint32_t label;
		bool is_usual, has_pointers;
	} targets[POINTERS_IN_BUNDLE];
	for (size_t i = 0; i < count; i++) { // apart, as after a store to a label the compiler would read all again
		uint32_t object = pointers[i].target, source = pointers[i].route.source;
		targets[i].label = sources[source].usual_label;
		targets[i].is_usual = (task->bulk->tables.items[source].state == TABLE_OPEN) &
		                      is_usual_target(groups, &sources[source], object);
		targets[i].has_pointers = graph_has_pointers(groups->facts->graph, object);
	}
	const struct packed label_of = typing->label_of;
	size_t holders = 0, labelled = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t object = pointers[i].target, label = packed_get(&label_of, object);
		bool is_new = !label & targets[i].is_usual, is_known = (label != 0) & (label == targets[i].label);
		if (is_new == is_known) { // neither, in one branch
			if (!label_explains(&typing->labels.items[label], &sources[pointers[i].route.source]))
				vector_push(&task->undecided, pointers[i]);
			continue;
		}
		packed_set(&label_of, object, targets[i].label);
		labelled += is_new;
		ret[holders] = (struct tagged_node){.node = object, .tag = i};
		holders += is_new & targets[i].has_pointers;
	}
	task->labelled += labelled;
	return holders;
}

/** `holders` are the pointers that the tags of the task's held ones stand for. */
static void pass_on_held(struct bulk_task *task, const struct bulk_pointer *holders)
{
	const struct field_table *tables = task->bulk->tables.items;
	const struct range objects = task->objects;
	size_t count = task->held.count;
	struct bulk_pointer *near = vector_reserve(&task->nearby, task->nearby.count + count) + task->nearby.count;
	struct bulk_pointer *far = vector_reserve(&task->far, task->far.count + count) + task->far.count;
	struct bulk_pointer *near_before = near, *far_before = far; // the holder's own
	uint32_t tag = UINT32_MAX;
	for (const struct held_pointer *held = task->held.items, *end = held + count; held < end; held++) {
		near_before = held->tag != tag ? near : near_before;
		far_before = held->tag != tag ? far : far_before;
		const struct bulk_pointer *from = &holders[tag = held->tag];
		const u32_vector *fields = &tables[from->route.source].sources;
		uint32_t field =
			held->pointer.slot < fields->count ? fields->items[held->pointer.slot] : FIELD_ABSENT;
		if (field == FIELD_ABSENT)
			continue;
		if (field == FIELD_UNKNOWN || field == FIELD_NEEDS_READING || !held->pointer.is_start) {
			vector_push(&task->unread, *from); // and the reader reports all its pointers
			near = near_before;
			far = far_before;
			while (held + 1 < end && held[1].tag == tag)
				held++;
			continue;
		}
		bool is_near = range_holds(objects, held->pointer.target);
		*near = *far = (struct bulk_pointer){.target = held->pointer.target,
		                                     .holder = from->target,
		                                     .slot = held->pointer.slot,
		                                     .route = {.source = field, .root = from->route.root}};
		near += is_near;
		far += !is_near;
	}
	task->nearby.count = near - task->nearby.items;
	task->far.count = far - task->far.items;
}

static void follow_bundle(struct bulk_task *task, const struct bulk_pointer *pointers, size_t count)
{
	struct tagged_node holders[POINTERS_IN_BUNDLE];
	count = label_targets(task, pointers, count, holders);
	task->held.count = 0;
	gather_pointers(task->bulk->groups->facts->graph, holders, count, &task->held);
	size_t unread = task->unread.count;
	pass_on_held(task, pointers);
	for (size_t i = 0; task->bulk->has_containers && i < count; i++) {
		const struct bulk_pointer *pointer = &pointers[holders[i].tag];
		if (unread < task->unread.count && task->unread.items[unread].target == pointer->target)
			unread++;
		else if (task->bulk->tables.items[pointer->route.source].has_containers)
			vector_push(&task->container_holders, *pointer);
	}
}

static void follow_last_nearby(struct bulk_task *task)
{
	struct bulk_pointer bundle[POINTERS_IN_BUNDLE];
	size_t count = min_u64(task->nearby.count, POINTERS_IN_BUNDLE);
	task->nearby.count -= count;
	follow_bundle(task, memcpy(bundle, task->nearby.items + task->nearby.count, count * sizeof *bundle), count);
}

static bool may_go_on(const struct bulk_task *task)
{
	return task->undecided.count + task->unread.count < MOST_UNDECIDED;
}

static void hand_over(struct bulk *bulk, struct bulk_task *task)
{
	struct writer *writer = bulk->groups->writer;
	vector_move_all(&bulk->undecided, &task->undecided);
	vector_move_all(&bulk->container_holders->unsorted, &task->container_holders);
	vector_each(pointer, &task->unread)
		vector_push(&writer->work, work_on_target(bulk->groups->sources, pointer->target, pointer->route));
	writer->written += task->labelled;
	task->unread.count = task->labelled = 0;
}

// Breadth first, so that a tree soon has enough pointers waiting to sort them.
static void run_unsorted_round(struct bulk *bulk)
{
	struct bulk_task *task = bulk->tasks;
	bulk_pointer_vector *waiting = &bulk->waiting.unsorted;
	pointer_queue_unsort(&bulk->waiting);
	task->objects = (struct range){0};
	while (waiting->count && waiting->count < FEWEST_SORTED && may_go_on(task)) {
		for (size_t i = 0; i < waiting->count; i += POINTERS_IN_BUNDLE)
			follow_bundle(task, waiting->items + i, min_u64(waiting->count - i, POINTERS_IN_BUNDLE));
		bulk_pointer_vector followed = *waiting;
		*waiting = task->far;
		task->far = followed;
		task->far.count = 0;
	}
	hand_over(bulk, task);
}

// Reading a part in order takes less time than waiting for a few of its lines, each by itself.
static void fetch_part(const struct lane *lane, const struct typing *typing)
{
	const struct graph *graph = typing->graph;
	if (lane->arrived <= (lane->objects.end - lane->objects.start) / DENSE_ONE_IN)
		return;
	size_t start = lane->objects.start, count = min_u64(lane->objects.end, graph->object_count) - start;
	fetch_bytes((const char *)typing->label_of.items + (start << typing->label_of.shift),
	            count << typing->label_of.shift);
	fetch_bytes(graph->objects->sizes + start, count * sizeof *graph->objects->sizes);
	fetch_bytes(graph->first + start, count * sizeof *graph->first);
	size_t pointers = min_u64(graph->first[start + count] - graph->first[start], FETCHED_POINTERS * count);
	fetch_bytes(graph->pointers.items + graph->first[start], pointers * sizeof(struct pointer));
}

static void run_lane(struct elevator *elevator, struct lane *lane, struct bulk_task *task)
{
	task->objects = lane->objects;
	fetch_part(lane, task->bulk->groups->writer->typing);
	while (task->nearby.count || (lane->due && may_go_on(task))) {
		if (task->nearby.count < POINTERS_IN_BUNDLE && lane->due && may_go_on(task)) {
			follow_bundle(task, lane->due->items, lane->due->count);
			elevator_take(elevator, lane);
		} else {
			follow_last_nearby(task);
		}
		elevator_add(elevator, lane, task->far.items, task->far.count);
		task->far.count = 0;
	}
}

static void run_sorted_round(struct bulk *bulk)
{
	pointer_queue_sort(&bulk->waiting, bulk->groups->facts->graph->object_count);
	struct elevator *elevator = bulk->waiting.elevator;
	bool are_many = elevator_move(elevator);
#pragma omp parallel for schedule(dynamic) if (are_many)
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		run_lane(elevator, &elevator->lanes[i], &bulk->tasks[i]);
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		hand_over(bulk, &bulk->tasks[i]);
}

static struct bulk_task *new_tasks(const struct bulk *bulk)
{
	struct bulk_task *tasks = NEW_ARRAY(struct bulk_task, ELEVATOR_LANES);
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		tasks[i].bulk = bulk;
	return tasks;
}

void bulk_run_round(struct bulk *bulk)
{
	bulk->undecided.count = 0;
	bulk->tasks = bulk->tasks ?: new_tasks(bulk);
	add_tables(bulk);
	(pointer_queue_count(&bulk->waiting) >= FEWEST_SORTED ? run_sorted_round : run_unsorted_round)(bulk);
}

void bulk_free(struct bulk *bulk)
{
	vector_each(table, &bulk->tables)
		vector_free(&table->sources);
	vector_free(&bulk->tables);
	pointer_queue_free(&bulk->waiting);
	vector_free(&bulk->undecided);
	for (size_t i = 0; bulk->tasks && i < ELEVATOR_LANES; i++) {
		vector_free(&bulk->tasks[i].held);
		vector_free(&bulk->tasks[i].nearby);
		vector_free(&bulk->tasks[i].far);
		vector_free(&bulk->tasks[i].undecided);
		vector_free(&bulk->tasks[i].unread);
		vector_free(&bulk->tasks[i].container_holders);
	}
	free(bulk->tasks);
}
