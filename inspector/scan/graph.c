#include "scan/referrers.h"
#include "scan/scan.h"

struct error *graph_scan(const struct heaps *heaps, struct graph **ret)
{
	struct graph *graph = NEW(struct graph);
	*graph = (struct graph){.heaps = heaps,
	                        .objects = &heaps->objects,
	                        .word_size = heaps->snapshot->word_size,
	                        .word_shift = heaps->index.word_shift,
	                        .object_count = heaps->objects.count};
	vector_reserve(&graph->pointers, 1);
	journal_phase(heaps->program->journal, "finding pointers");
	graph->first = NEW_FULL_ARRAY(uint32_t, (size_t)graph->object_count + 1);
	program_index_beside(heaps->program, scan_objects, graph);
	if (heaps_lack_types_of(heaps, heaps->program->executable))
		program_warn_of_missing_types(heaps->program);
	journal_phase(heaps->program->journal, "finding roots");
	scan_roots(graph);
	if (graph->pointers.count >= NO_POINTER || graph->roots.count >= INT32_MAX - MAX_OBJECTS) {
		struct error *error = error_new("the process has %zu pointers, more than heapinspect can index; "
		                                "take an earlier snapshot",
		                                graph->pointers.count);
		graph_destroy(graph);
		return error;
	}
	referrers_mark(graph);
	scan_transit(graph);
	scan_omissions(heaps);
	*ret = graph;
	return NULL;
}

void graph_destroy(struct graph *graph)
{
	if (!graph)
		return;
	stacks_destroy(graph->stacks, graph->heaps->snapshot->threads.count);
	vector_free(&graph->roots);
	vector_free(&graph->pointers);
	free(graph->first);
	free(graph->begins_in_module);
	free(graph->has_stray_word);
	free(graph->has_several_pointers);
	free(graph->is_in_transit);
	map_free(&graph->threads_at_work);
	pool_free(&graph->pool);
	free(graph);
}

uint64_t *graph_find_holders(const struct graph *graph)
{
	uint64_t *holders = bitmap_new(graph->node_count);
#pragma omp parallel for if (graph->node_count >= FEWEST_FOR_THREADS)
	for (size_t first = 0; first < graph->node_count; first += 64) {
		uint64_t bits = 0;
		for (size_t node = min_u64(first + 64, graph->node_count); node-- > first;)
			bits = bits << 1 | graph_has_pointers(graph, node);
		holders[first / 64] = bits;
	}
	return holders;
}

const struct module *graph_root_module(const struct graph *graph, uint32_t node)
{
	const struct root *root = node == NO_NODE ? NULL : graph_root(graph, node);
	return root && root->module ? program_module_named(graph->heaps->program, root->module) : NULL;
}

const struct runtime_type *graph_runtime_type(const struct graph *graph, uint32_t node)
{
	static const struct runtime_type none;
	const struct notes *notes = &graph->heaps->notes;
	return node < graph->object_count && notes->type_of ? &notes->types.items[notes->type_of[node]] : &none;
}

uint64_t graph_start(const struct graph *graph, uint32_t node)
{
	return node < graph->object_count ? block_start(graph->objects, node) : graph_root(graph, node)->address;
}

uint64_t graph_span(const struct graph *graph, uint32_t node)
{
	return node < graph->object_count ? block_span(graph->objects, node) : graph_root(graph, node)->size;
}

bool graph_read(const struct graph *graph, uint32_t node, uint64_t offset, void *ret, size_t size)
{
	const struct root *root = graph_root(graph, node);
	uint64_t span = graph_span(graph, node);
	if (offset > span || size > span - offset)
		return false;
	if (!root)
		return snapshot_read(graph->heaps->snapshot, block_start(graph->objects, node) + offset, ret, size);
	if (!root->bytes)
		return program_read(graph->heaps->program, root->address + offset, ret, size);
	memcpy(ret, root->bytes + offset, size);
	return true;
}

uint64_t graph_number(const struct graph *graph, uint32_t node, uint64_t offset, unsigned size)
{
	uint64_t value = 0;
	return graph_read(graph, node, offset, &value, min_u64(size, sizeof value)) ? value : 0;
}
