// A container is read from the target's memory, and in the order of a tree or a hash table nearly every read would
// miss the cache. So the holders wait in an elevator of their own, and a round serves one of its stops. Each part
// there is one task. A container's blocks mostly lie beside its holder, and the task labels those and reads their
// elements too. All else is left to one thread, in the parts' order, so the number of threads changes nothing.
#include "typing/writing/containers.h"

enum { LOOK_AHEAD = 8 };

struct container_task {
	struct writer writer;
	struct visitor visitor;

	// Holders are counted from the start of its part.
	uint64_t *is_due;     // a bitmap
	u32_vector due;       // the same, in order
	struct route *routes; // by holder

	VECTOR(struct work) left;
	char padding[CACHE_LINE]; // or threads would write to the same lines
};

static struct work containers_of(const struct sources *sources, uint32_t holder, struct route route)
{
	struct work work = work_on_target(sources, holder, route);
	work.skips_members = true;
	return work;
}

static void read_deeply(struct container_task *task, struct work work)
{
	for (;; work = vector_pop(&task->writer.work)) {
		if (!visitor_try(&task->visitor, &work))
			vector_push(&task->left, work);
		if (!task->writer.work.count)
			return;
	}
}

static void sort_due(struct elevator *elevator, struct lane *lane, struct container_task *task)
{
	for (; lane->due; elevator_take(elevator, lane)) {
		for (const struct bulk_pointer *pointer = lane->due->items;
		     pointer < lane->due->items + lane->due->count; pointer++) {
			bitmap_set(task->is_due, pointer->target - lane->objects.start);
			task->routes[pointer->target - lane->objects.start] = pointer->route;
		}
	}
	task->due.count = 0;
	bitmap_each(holder, task->is_due, lane->objects.end - lane->objects.start) {
		bitmap_clear(task->is_due, holder);
		vector_push(&task->due, holder);
	}
}

static void run_lane(struct elevator *elevator, struct lane *lane, struct container_task *task)
{
	const struct evaluation *evaluation = &task->visitor.reading.evaluation;
	size_t start = lane->objects.start;
	task->visitor.objects = lane->objects;
	sort_due(elevator, lane, task);
	for (size_t i = 0; i < task->due.count; i++) {
		uint32_t holder = task->due.items[i];
		if (task->due.count - i > LOOK_AHEAD && evaluation->graph)
			evaluation_prefetch(evaluation, start + task->due.items[i + LOOK_AHEAD], 0);
		read_deeply(task, containers_of(task->visitor.sources, start + holder, task->routes[holder]));
	}
}

static void hand_over(struct visitor *visitor, struct container_task *task)
{
	vector_move_all(&visitor->met, &task->visitor.met);
	vector_move_all(&visitor->writer->work, &task->left);
	vector_move_all(&visitor->writer->partly_used, &task->writer.partly_used);
	visitor->writer->written += task->writer.written;
	task->writer.written = 0;
}

static struct container_task *new_tasks(const struct visitor *visitor, size_t part_size)
{
	struct container_task *tasks = NEW_ARRAY(struct container_task, ELEVATOR_LANES);
	for (struct container_task *task = tasks; task < tasks + ELEVATOR_LANES; task++) {
		task->writer = (struct writer){.typing = visitor->writer->typing, .has_company = true};
		task->visitor = (struct visitor){.sources = visitor->sources, .writer = &task->writer};
		task->is_due = bitmap_new(part_size);
		task->routes = NEW_ARRAY(struct route, part_size);
	}
	return tasks;
}

void containers_run_round(struct container_queue *queue)
{
	struct visitor *visitor = queue->visitor;
	struct elevator *elevator = queue->holders.elevator;
	if (!elevator_count(elevator)) {
		vector_each(pointer, &queue->holders.unsorted)
			vector_push(&visitor->writer->work,
			            containers_of(visitor->sources, pointer->target, pointer->route));
		queue->holders.unsorted.count = 0;
		return;
	}
	queue->tasks = queue->tasks ?: new_tasks(visitor, (size_t)1 << elevator->shift);
	bool are_many = elevator_move(elevator);
#pragma omp parallel for schedule(dynamic) if (are_many)
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		run_lane(elevator, &elevator->lanes[i], &queue->tasks[i]);
	for (size_t i = 0; i < ELEVATOR_LANES; i++)
		hand_over(visitor, &queue->tasks[i]);
}

void containers_free(struct container_queue *queue)
{
	pointer_queue_free(&queue->holders);
	for (size_t i = 0; queue->tasks && i < ELEVATOR_LANES; i++) {
		visitor_free(&queue->tasks[i].visitor);
		vector_free(&queue->tasks[i].writer.work);
		vector_free(&queue->tasks[i].writer.partly_used);
		vector_free(&queue->tasks[i].left);
		free(queue->tasks[i].is_due);
		vector_free(&queue->tasks[i].due);
		free(queue->tasks[i].routes);
	}
	free(queue->tasks);
}
