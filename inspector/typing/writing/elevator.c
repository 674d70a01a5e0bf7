#include "typing/writing/elevator.h"

enum {
	STOPS = ELEVATOR_PARTS / ELEVATOR_LANES,
	WORTH_STAYING = 1024, // pointers that a stop has sent to itself
	WORTH_THREADS = 256,
	LEAST_SHIFT = 14, // smaller parts would have too few pointers each to wait for them together
	BUNDLES_IN_SLAB = (6 << 20) / sizeof(struct bundle) - 1, // enough for huge pages
	OBJECTS_FOR_EACH_WAITING = 4,
};

struct elevator *elevator_new(uint32_t object_count)
{
	struct elevator *elevator = NEW(struct elevator);
	elevator->shift = LEAST_SHIFT;
	while (object_count >> elevator->shift >= ELEVATOR_PARTS)
		elevator->shift++;
	elevator->stop = STOPS - 1;
	return elevator;
}

void elevator_destroy(struct elevator *elevator)
{
	if (!elevator)
		return;
	vector_each(slab, &elevator->slabs)
		free(*slab);
	vector_free(&elevator->slabs);
	free(elevator);
}

size_t elevator_count(const struct elevator *elevator)
{
	size_t count = 0;
	for (size_t i = 0; elevator && i < ELEVATOR_LANES; i++)
		count += elevator->lanes[i].count;
	return count;
}

static void move_bundle(struct bundle **from, struct bundle **to)
{
	struct bundle *bundle = *from;
	*from = bundle->next;
	bundle->next = *to;
	*to = bundle;
}

/** Returns how many pointers they have. */
static size_t move_all(struct bundle **from, struct bundle **to)
{
	size_t count = 0;
	while (*from) {
		count += (*from)->count;
		move_bundle(from, to);
	}
	return count;
}

static void add_spare(struct elevator *elevator)
{
	if (!elevator->unused_count) {
		vector_push(&elevator->slabs, NEW_FULL_ARRAY(struct bundle, BUNDLES_IN_SLAB));
		elevator->unused_count = BUNDLES_IN_SLAB;
	}
	elevator->spare = *vector_last(&elevator->slabs) + BUNDLES_IN_SLAB - elevator->unused_count--;
}

static struct bundle *new_bundle(struct elevator *elevator, struct bundle *next)
{
#pragma omp critical(spare_bundles)
	{
		if (!elevator->spare)
			add_spare(elevator);
		move_bundle(&elevator->spare, &next);
	}
	next->count = POINTERS_IN_BUNDLE;
	return next;
}

void elevator_add(struct elevator *elevator, struct lane *lane, const struct bulk_pointer *pointers, size_t count)
{
	unsigned shift = elevator->shift;
	for (const struct bulk_pointer *pointer = pointers; count && pointer < pointers + count; pointer++) {
		size_t part = pointer->target >> shift, filled = lane->filled[part];
		if (!filled)
			lane->departed[part] = new_bundle(elevator, lane->departed[part]);
		lane->departed[part]->items[filled++] = *pointer;
		lane->filled[part] = filled < POINTERS_IN_BUNDLE ? filled : 0;
	}
	lane->count += count;
}

void elevator_take(struct elevator *elevator, struct lane *lane)
{
	lane->count -= lane->due->count;
	lane->due_count -= lane->due->count;
#pragma omp critical(spare_bundles)
	move_bundle(&lane->due, &elevator->spare);
}

static size_t make_due(struct elevator *elevator)
{
	size_t count = 0;
	for (uint64_t i = 0, part = (uint64_t)elevator->stop * ELEVATOR_LANES; i < ELEVATOR_LANES; i++, part++) {
		struct lane *lane = &elevator->lanes[i];
		lane->objects = (struct range){part << elevator->shift, (part + 1) << elevator->shift};
		lane->arrived = move_all(&elevator->left[part], &lane->due);
		for (struct lane *from = elevator->lanes; from < elevator->lanes + ELEVATOR_LANES; from++) {
			if (from->filled[part])
				from->departed[part]->count = from->filled[part];
			from->filled[part] = 0;
			lane->arrived += move_all(&from->departed[part], &lane->due);
		}
		lane->due_count += lane->arrived;
		count += lane->due_count;
	}
	return count;
}

static void leave_stop(struct elevator *elevator)
{
	struct bundle **left = &elevator->left[(size_t)elevator->stop * ELEVATOR_LANES];
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		elevator->lanes[i].due_count -= move_all(&elevator->lanes[i].due, &left[i]);
	if (elevator->stop == (elevator->is_rising ? STOPS - 1 : 0))
		elevator->is_rising = !elevator->is_rising;
	elevator->stop += elevator->is_rising ? 1 : -1;
}

bool elevator_move(struct elevator *elevator)
{
	size_t count = make_due(elevator);
	if (count >= WORTH_STAYING)
		return true;
	do {
		leave_stop(elevator);
		count = make_due(elevator);
	} while (!count);
	return count >= WORTH_THREADS;
}

void pointer_queue_sort(struct pointer_queue *queue, uint32_t object_count)
{
	queue->elevator = queue->elevator ?: elevator_new(object_count);
	elevator_add(queue->elevator, queue->elevator->lanes, queue->unsorted.items, queue->unsorted.count);
	queue->unsorted.count = 0;
}

void pointer_queue_unsort(struct pointer_queue *queue)
{
	struct elevator *elevator = queue->elevator;
	while (elevator_count(elevator)) {
		elevator_move(elevator);
		for (struct lane *lane = elevator->lanes; lane < elevator->lanes + ELEVATOR_LANES; lane++)
			for (; lane->due; elevator_take(elevator, lane))
				for (size_t i = 0; i < lane->due->count; i++)
					vector_push(&queue->unsorted, lane->due->items[i]);
	}
}

bool pointer_queue_is_full(struct pointer_queue *queue, uint32_t object_count)
{
	if (queue->unsorted.count >= FEWEST_SORTED)
		pointer_queue_sort(queue, object_count);
	return elevator_count(queue->elevator) > object_count / OBJECTS_FOR_EACH_WAITING;
}

void pointer_queue_free(struct pointer_queue *queue)
{
	vector_free(&queue->unsorted);
	elevator_destroy(queue->elevator);
}
