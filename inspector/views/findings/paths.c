// The short path by which a finding names a branch of the tree, as in "cache.buckets".
#include "views/findings/finder.h"

enum { FIELDS_AT_EACH_END = 3 };

struct path {
	const char *root;
	name_vector fields;
};

static void add_field(struct path *path, const char *label)
{
	if (*label == '.' || starts_with(label, "[+"))
		vector_push(&path->fields, label);
}

static const char *field_between(struct analysis *analysis, uint32_t holder, uint32_t node)
{
	return typing_field_name(analysis->typing, holder, ownership_pointer(analysis->graph, holder, node));
}

// Of the variables that point at one object, `current` says as much as `table.slots.key`.
static void start_path(struct analysis *analysis, uint32_t nearest, uint32_t object, struct path *path)
{
	const struct graph *graph = analysis->graph;
	uint32_t best = nearest;
	size_t shortest = strlen(graph_root(graph, best)->name) + strlen(field_between(analysis, best, object));
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		const struct pointer *pointer = root->rank == graph_root(graph, nearest)->rank
		                                        ? ownership_pointer(graph, node, object)
		                                        : NULL;
		if (!pointer || link_is_weak(pointer->link) || !pointer->is_start)
			continue;
		size_t length = strlen(root->name) + strlen(field_between(analysis, node, object));
		if (length < shortest) {
			shortest = length;
			best = node;
		}
	}
	path->root = graph_root(graph, best)->name;
	add_field(path, field_between(analysis, best, object));
}

/** By place: how much of the branch's bytes the search reached through it. */
static uint64_t *weigh_holders(const struct finder *finder, uint32_t branch)
{
	const struct ownership *ownership = finder->analysis->ownership;
	uint64_t *weights = NEW_ARRAY(uint64_t, ownership->count);
	for (uint32_t place = ownership->garbage_start; --place;) {
		if (finder->tree->of_place[place] == branch && !ownership->dominators[place])
			weights[place] += ownership_retained(ownership, place);
		if (weights[place])
			weights[ownership_holder(ownership, place)] += weights[place];
	}
	return weights;
}

/** Names the step from a place that takes more than `half`. Returns where it leads, or 0 if to many places or none.
 */
static uint32_t take_step(struct analysis *analysis, const uint64_t *weights, uint64_t half, uint32_t at,
                          struct path *path)
{
	const struct ownership *ownership = analysis->ownership;
	struct pointer_finder finder = {ownership};
	AUTO_MAP by_field = {0};
	uint32_t next = at + 1, holder = ownership->nodes[at];
	const char *field = NULL;
	for (; next < ownership->garbage_start; next++) {
		if (ownership_holder(ownership, next) != at || !weights[next])
			continue;
		field = typing_field_name(analysis->typing, holder, pointer_finder_get(&finder, next));
		uint64_t sum = map_get(&by_field, (uintptr_t)field) + weights[next];
		if (sum > half)
			break;
		map_put(&by_field, (uintptr_t)field, sum);
	}
	if (next == ownership->garbage_start)
		return 0;
	if (!ownership_holder(ownership, at) && weights[next] > half)
		start_path(analysis, holder, ownership->nodes[next], path);
	else
		add_field(path, field);
	return weights[next] > half ? next : 0;
}

// No one root owns a shared branch, so it is named after the way that leads to most of it.
static void follow_majority(const struct finder *finder, uint32_t branch, struct path *path)
{
	const struct ownership *ownership = finder->analysis->ownership;
	AUTO_FREE uint64_t *weights = weigh_holders(finder, branch);
	uint32_t root = 1;
	for (uint32_t place = 1; place < ownership->garbage_start; place++)
		if (!ownership_holder(ownership, place) && weights[place] > weights[root])
			root = place;
	path->root = graph_root(ownership->graph, ownership->nodes[root])->name;
	for (uint32_t at = root; at && finder->tree->of_place[at] != branch;)
		at = take_step(finder->analysis, weights, weights[root] / 2, at, path);
}

void finder_name_branch(const struct finder *finder, const struct branch *branch, struct text *ret)
{
	u32_vector chain = {0};
	const struct branch *branches = finder->tree->branches.items;
	for (; branch->parent; branch = &branches[branch->parent])
		vector_push(&chain, branch - branches);
	struct path path = {branch->label};
	if (finder_is_shared(finder, branch) && chain.count)
		follow_majority(finder, vector_pop(&chain), &path);
	while (chain.count)
		add_field(&path, branches[vector_pop(&chain)].label);
	text_add(ret, path.root);
	for (size_t i = 0; i < path.fields.count; i++)
		if (i < FIELDS_AT_EACH_END || i + FIELDS_AT_EACH_END >= path.fields.count)
			text_add(ret, path.fields.items[i]);
		else if (i == FIELDS_AT_EACH_END)
			text_add(ret, "..");
	vector_free(&path.fields);
	vector_free(&chain);
}
