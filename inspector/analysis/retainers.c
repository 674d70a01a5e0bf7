#include "analysis/retainers.h"

#include "base/bitmap.h"
#include "base/text.h"

// The frames of a recursive function give many roots of one name.
static uint32_t find_or_add(struct retainers *retainers, struct map *known, struct retainer retainer)
{
	const struct root *root = &retainer.root;
	uint64_t key = hash_pair(hash_string(root->name), (uint64_t)root->thread << 8 | root->kind);
	if (!map_get(known, key)) {
		vector_push(&retainers->list, retainer);
		map_put(known, key, retainers->list.count);
	}
	return map_get(known, key) - 1;
}

static struct retainer shared_retainer(struct retainers *retainers, const struct shared_object *shared)
{
	const struct graph *graph = retainers->ownership->graph;
	const struct root *first = graph_root(graph, shared->roots[0]);
	struct root root = {.name = first->name, .kind = ROOT_SHARED, .rank = first->rank, .module = first->module};
	if (shared->roots[1] != NO_NODE) {
		const struct root *second = graph_root(graph, shared->roots[1]);
		bool has_more = shared->roots[2] != NO_NODE;
		root.name = pool_format(&retainers->pool, "%s + %s%s", first->name, second->name,
		                        has_more ? " + more" : "");
		if (!equal(first->module, second->module) ||
		    (has_more && !equal(first->module, graph_root(graph, shared->roots[2])->module)))
			root.module = NULL;
	}
	return (struct retainer){.root = root, .node = NO_NODE};
}

static bool is_lone_pointer(const struct graph *graph, uint32_t node)
{
	const struct root *root = graph_root(graph, node);
	return root && root->rank != RANK_RAW && root->size == graph->word_size;
}

/** The one object of its own group that the object points at; NO_OBJECT if there is none, or more than one. */
static uint32_t only_neighbour(const struct object_groups *grouping, uint32_t object)
{
	uint32_t found = NO_OBJECT;
	pointers_each(pointer, grouping->typing->graph, object) {
		if (pointer->link == LINK_STALE ||
		    object_group(grouping, pointer->target) != object_group(grouping, object))
			continue;
		if (found != NO_OBJECT)
			return NO_OBJECT;
		found = pointer->target;
	}
	return found;
}

/** If the root points at the far end of a doubly linked list: the root at its near end. Else NO_NODE. */
static uint32_t other_end(struct ownership *ownership, const struct object_groups *grouping, uint32_t root,
                          struct map *tried)
{
	const struct graph *graph = ownership->graph;
	struct pointer pointer = graph->pointers.items[graph->first[root]];
	if (!is_lone_pointer(graph, root) || pointer_grade(pointer) != GRADE_YIELDING)
		return NO_NODE;
	uint32_t neighbour = only_neighbour(grouping, pointer.target);
	if (neighbour == NO_OBJECT)
		return NO_NODE;
	uint32_t place = ownership_holder(ownership, ownership_place(ownership, pointer.target));
	if (!place || ownership->nodes[place] != neighbour)
		return NO_NODE;
	for (; place && ownership_is_object(ownership, place); place = ownership_holder(ownership, place))
		if (object_group(grouping, ownership->nodes[place]) != object_group(grouping, neighbour) ||
		    !map_claim(tried, place))
			return NO_NODE;
	return place && is_lone_pointer(graph, ownership->nodes[place]) ? ownership->nodes[place] : NO_NODE;
}

static void join_ends_of_lists(struct retainers *retainers, const struct object_groups *grouping)
{
	const struct graph *graph = retainers->ownership->graph;
	AUTO_MAP tried = {0};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		uint32_t other = other_end(retainers->ownership, grouping, node, &tried);
		if (other == NO_NODE)
			continue;
		struct retainer *retainer = &retainers->list.items[retainers->of_root[other - graph->object_count]];
		const char *near = retainer->root.name, *far = graph_root(graph, node)->name;
		if (retainer->root.kind == ROOT_SHARED || equal(near, far))
			continue;
		bool is_in_order = strcmp(near, far) < 0;
		retainer->root =
			(struct root){.name = pool_format(&retainers->pool, "%s + %s", is_in_order ? near : far,
		                                          is_in_order ? far : near),
		                      .kind = ROOT_SHARED,
		                      .rank = retainer->root.rank,
		                      .module = retainer->root.module};
		retainer->node = NO_NODE;
	}
}

static uint32_t add_unreachable(struct retainers *retainers, enum state state)
{
	const char *name = pool_format(&retainers->pool, "(%s)", state_name(state));
	vector_push(&retainers->list, (struct retainer){.root = {.name = name}, .node = NO_NODE, .state = state});
	return retainers->list.count - 1;
}

void retainers_find(struct retainers *retainers, struct ownership *ownership, const struct object_groups *grouping)
{
	const struct graph *graph = ownership->graph;
	*retainers = (struct retainers){
		.ownership = ownership, .grouping = grouping, .of_root = NEW_ARRAY(uint32_t, graph->roots.count)};
	struct map known = {0}, by_roots = {0};
	for (size_t i = 0; i < graph->roots.count; i++)
		retainers->of_root[i] = find_or_add(
			retainers, &known,
			(struct retainer){.root = graph->roots.items[i], .node = graph->object_count + i});
	vector_each(shared, &ownership->shared) {
		uint64_t key = hash_bytes(shared->roots, sizeof shared->roots);
		if (!map_get(&by_roots, key))
			map_put(&by_roots, key,
			        find_or_add(retainers, &known, shared_retainer(retainers, shared)) + 1);
		map_put(&retainers->of_shared, shared->place, map_get(&by_roots, key));
	}
	join_ends_of_lists(retainers, grouping);
	retainers->garbage = add_unreachable(retainers, STATE_GARBAGE);
	retainers->leaks = add_unreachable(retainers, STATE_LEAKED);
	retainers->unknown = add_unreachable(retainers, STATE_UNKNOWN);
	map_free(&known);
	map_free(&by_roots);
}

void retainers_free(struct retainers *retainers)
{
	vector_free(&retainers->list);
	free(retainers->of_root);
	map_free(&retainers->of_shared);
	pool_free(&retainers->pool);
}

uint32_t retainer_of_top(const struct retainers *retainers, uint32_t place)
{
	const struct ownership *ownership = retainers->ownership;
	enum state state = ownership_state(ownership, place);
	if (state != STATE_REACHABLE)
		return state == STATE_GARBAGE  ? retainers->garbage
		       : state == STATE_LEAKED ? retainers->leaks
		                               : retainers->unknown;
	if (ownership_is_object(ownership, place))
		return map_get(&retainers->of_shared, place) - 1;
	return retainers->of_root[ownership->nodes[place] - ownership->graph->object_count];
}

uint32_t *retainers_by_place(const struct retainers *retainers)
{
	const struct ownership *ownership = retainers->ownership;
	uint32_t *of_place = NEW_ARRAY(uint32_t, ownership->count);
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t dominator = ownership->dominators[place];
		of_place[place] = dominator ? of_place[dominator] : retainer_of_top(retainers, place);
	}
	return of_place;
}

struct total *retainers_totals(const struct retainers *retainers, const uint64_t *selected)
{
	const struct ownership *ownership = retainers->ownership;
	AUTO_FREE uint32_t *of_place = retainers_by_place(retainers);
	struct total *totals = NEW_ARRAY(struct total, retainers->list.count);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (selected && !bitmap_get(selected, place))
			continue;
		totals[of_place[place]].count += ownership_is_object(ownership, place);
		if (selected)
			totals[of_place[place]].bytes += ownership_size(ownership, place);
		else if (!ownership->dominators[place])
			totals[of_place[place]].bytes += ownership_retained(ownership, place);
	}
	return totals;
}
