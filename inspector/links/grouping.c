#include "links/grouping.h"

enum { FEWEST_ELEMENTS = 4, MOST_MEMBERS = 64, LARGEST_STRUCT = 4096 };

void object_groups_find(struct object_groups *grouping, struct typing *typing)
{
	*grouping = (struct object_groups){.typing = typing, .of_label = NEW_ARRAY(uint32_t, typing->labels.count)};
	AUTO_MAP by_name = {0};
	for (size_t i = 0; i < typing->labels.count; i++) {
		const char *name = typing->labels.items[i].name;
		if (!name)
			continue;
		if (!map_get(&by_name, hash_string(name))) {
			map_put(&by_name, hash_string(name), SIZE_GROUPS + grouping->labels.count);
			vector_push(&grouping->labels, i);
		}
		grouping->of_label[i] = map_get(&by_name, hash_string(name));
	}
	grouping->count = SIZE_GROUPS + grouping->labels.count;
}

void object_groups_free(struct object_groups *grouping)
{
	free(grouping->of_label);
	vector_free(&grouping->labels);
}

uint64_t group_key(const struct object_groups *grouping, uint32_t group)
{
	return group_is_typed(group) ? hash_string(group_label(grouping, group)->name) : group;
}

bool node_is_array(const struct object_groups *grouping, uint32_t node)
{
	const struct graph *graph = grouping->typing->graph;
	const struct root *root = graph_root(graph, node);
	const struct label *label = root ? NULL : typing_label(grouping->typing, node);
	if (root && root->type)
		return root->type->kind == TYPE_ARRAY;
	if (label && label->name && label->type)
		return label->form == FORM_ARRAY || label->form == FORM_STORAGE;
	const struct pointer *first = &graph->pointers.items[graph->first[node]];
	// What a pool owns without a pointer to it comes last, and says nothing about its layout.
	uint32_t count = graph_pointer_from(graph, node, (uint64_t)LAST_SLOT << graph->word_shift) - first;
	if (count > MOST_MEMBERS || (count && graph_span(graph, node) > LARGEST_STRUCT))
		return true;
	if (count < FEWEST_ELEMENTS)
		return false;
	uint32_t group = object_group(grouping, first->target);
	return group == object_group(grouping, first[1].target) &&
	       group == object_group(grouping, first[count / 2].target) &&
	       group == object_group(grouping, first[count - 1].target);
}
