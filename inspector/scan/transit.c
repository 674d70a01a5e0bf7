// What threads were in the middle of when they stopped. It proves neither a leak nor a dangling pointer.
#include "scan/scan.h"

static void add_overlapping(const struct blocks *objects, struct range range, uint64_t *seen, u32_vector *ret)
{
	size_t object = first_where(index, 0, objects->count, block_end(objects, index) > range.start);
	for (; object < objects->count && block_start(objects, object) < range.end; object++)
		if (bitmap_claim(seen, object))
			vector_push(ret, object);
}

static void mark_in_transit(struct graph *graph)
{
	u32_vector stack = {0};
	vector_each(heap, &graph->heaps->list) {
		vector_each(range, &(*heap)->in_transit) {
			if (!graph->is_in_transit)
				graph->is_in_transit = bitmap_new(graph->node_count);
			add_overlapping(graph->objects, *range, graph->is_in_transit, &stack);
		}
	}
	while (stack.count) {
		uint32_t object = vector_pop(&stack);
		pointers_each(pointer, graph, object)
			if (bitmap_claim(graph->is_in_transit, pointer->target))
				vector_push(&stack, pointer->target);
	}
	vector_free(&stack);
}

// In `free(node->text); node->text = NULL;` the field dangles for a moment, and the thread points at the node.
static void ignore_stray_words_at_hand(struct graph *graph)
{
	for (uint32_t node = graph->object_count; node < graph->node_count; node++)
		if (graph_is_root_at_work(graph, graph_root(graph, node)))
			pointers_each(pointer, graph, node)
				bitmap_clear(graph->has_stray_word, pointer->target);
}

void scan_transit(struct graph *graph)
{
	const struct snapshot *snapshot = graph->heaps->snapshot;
	vector_each(thread, &snapshot->threads)
		if (thread_is_at_work(snapshot, thread))
			map_put(&graph->threads_at_work, thread->tid, true);
	mark_in_transit(graph);
	ignore_stray_words_at_hand(graph);
}
