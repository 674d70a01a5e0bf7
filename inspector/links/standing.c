#include "links/standing.h"

static enum standing standing_of_noted(const struct root *root)
{
	if (root->rank == RANK_GLOBAL)
		return root->kind == ROOT_RUNTIME ? STANDING_RUNTIME_TABLE : STANDING_MANAGED_GLOBAL;
	return root->kind == ROOT_RUNTIME ? STANDING_RUNTIME_LOCAL : STANDING_MANAGED_LOCAL;
}

static enum standing standing_of_native(const struct root *root, const struct module *module)
{
	if (!module || (!module->is_executable && module_is_system(module)))
		return root->kind == ROOT_STACK ? STANDING_RAW : STANDING_SYSTEM;
	if (root->rank == RANK_LOCAL)
		return module->is_executable ? STANDING_OWN_LOCAL : STANDING_LIBRARY_LOCAL;
	if (root->type)
		return module->is_executable ? STANDING_OWN_GLOBAL : STANDING_LIBRARY_GLOBAL;
	return module->is_executable ? STANDING_OWN_UNTYPED : STANDING_LIBRARY_UNTYPED;
}

static enum standing standing_of(const struct graph *graph, uint32_t node, struct map *modules)
{
	const struct root *root = graph_root(graph, node);
	if (root->rank == RANK_RAW)
		return STANDING_RAW;
	if (graph->pointers.items[graph->first[node]].is_precise)
		return standing_of_noted(root);
	const struct module *module = map_get_pointer(modules, (uintptr_t)root->module);
	if (!module && (module = graph_root_module(graph, node)))
		map_put_pointer(modules, (uintptr_t)root->module, module);
	return standing_of_native(root, module);
}

uint8_t *standings_find(const struct graph *graph)
{
	uint8_t *standings = NEW_ARRAY(uint8_t, graph->roots.count);
	AUTO_MAP modules = {0};
	for (size_t i = 0; i < graph->roots.count; i++)
		standings[i] = standing_of(graph, graph->object_count + i, &modules);
	return standings;
}

static int compare_roots(const void *left, const void *right)
{
	const struct ranked_root *a = left, *b = right;
	if (a->standing != b->standing)
		return COMPARE(a->standing, b->standing);
	if (a->is_in_other_thread != b->is_in_other_thread)
		return COMPARE(a->is_in_other_thread, b->is_in_other_thread);
	return a->frame != b->frame ? COMPARE(b->frame, a->frame) : COMPARE(a->node, b->node);
}

struct ranked_root *roots_in_order(const struct graph *graph)
{
	struct ranked_root *roots = NEW_ARRAY(struct ranked_root, graph->roots.count);
	AUTO_FREE uint8_t *standings = standings_find(graph);
	for (size_t i = 0; i < graph->roots.count; i++) {
		const struct root *root = &graph->roots.items[i];
		roots[i] = (struct ranked_root){.node = graph->object_count + i,
		                                .standing = standings[i],
		                                .is_in_other_thread =
		                                        root->thread && root->thread != graph->heaps->snapshot->pid,
		                                .frame = root->frame};
	}
	qsort(roots, graph->roots.count, sizeof *roots, compare_roots);
	return roots;
}
