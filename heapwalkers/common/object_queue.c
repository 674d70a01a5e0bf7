#include "heapwalkers/common/object_queue.h"

/** A bitmap of all objects is too much work for a generation that is a smaller part of them. */
enum { SORTED_ONE_IN = 256, FEWEST_SORTED = 1024 };

static void sort_generation(const struct object_queue *queue, size_t object_count)
{
	uint32_t *objects = queue->objects->items;
	AUTO_FREE uint64_t *is_in = bitmap_new(object_count);
	for (size_t i = queue->next; i < queue->generation_end; i++)
		bitmap_set(is_in, objects[i]);
	size_t next = queue->next;
	bitmap_each(object, is_in, object_count)
		objects[next++] = object;
}

bool object_queue_next(struct object_queue *queue, const struct heaps *heaps)
{
	if (queue->next == queue->objects->count) {
		queue->objects->count = queue->next = queue->generation_end = 0;
		return false;
	}
	if (queue->next == queue->generation_end) {
		queue->generation_end = queue->objects->count;
		if (queue->generation_end - queue->next >= heaps->objects.count / SORTED_ONE_IN + FEWEST_SORTED)
			sort_generation(queue, heaps->objects.count);
	}
	queue->object = queue->objects->items[queue->next++];
	return true;
}
