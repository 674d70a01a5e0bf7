#include "structures/steps.h"

#include <inttypes.h>

/** A longer path keeps its first step and as many of its last as fit. */
enum { LONGEST_PATH = 96 };
enum { SHORTEST_ROW = 4 };

static const char element_step[] = "[]";

static bool has_no_member_names(const struct object_groups *grouping, uint32_t holder)
{
	const struct graph *graph = grouping->typing->graph;
	const struct root *root = graph_root(graph, holder);
	return root ? !root->type : !group_is_typed(object_group(grouping, holder));
}

static const char *offset_step(struct typing *typing, const struct pointer *pointer)
{
	return pool_format(&typing->pool, "[+%" PRIu64 "]", pointer_offset(typing->graph, pointer));
}

// The children of a node of a B-tree or a trie lie side by side after its other members.
static bool is_in_row_of_children(const struct object_groups *grouping, uint32_t holder, uint64_t offset)
{
	const struct graph *graph = grouping->typing->graph;
	const struct pointer *pointer =
		holder < graph->object_count ? graph_pointer_at(graph, holder, offset) : NULL;
	if (!pointer || !graph_has_pointers(graph, pointer->target))
		return false;
	const struct pointer *first = &graph->pointers.items[graph->first[holder]],
			     *end = &graph->pointers.items[graph->first[holder + 1]];
	uint32_t group = object_group(grouping, pointer->target), length = 1;
	for (int way = -1; way <= 1; way += 2)
		for (const struct pointer *at = pointer;
		     length < SHORTEST_ROW && (way < 0 ? at > first : at + 1 < end); length++) {
			at += way;
			if (at->slot - pointer->slot != at - pointer || at->target == pointer->target ||
			    object_group(grouping, at->target) != group)
				break;
		}
	return length == SHORTEST_ROW;
}

const char *step_name(const struct object_groups *grouping, uint32_t holder, const struct pointer *pointer)
{
	struct typing *typing = grouping->typing;
	if (pointer->slot == LAST_SLOT)
		return element_step;
	const struct root *root = graph_root(typing->graph, holder);
	if (root && root->rank == RANK_RAW && root->kind == ROOT_STACK) // each word of a frame is a variable
		return offset_step(typing, pointer);
	const char *name = typing_field_name(typing, holder, pointer);
	bool is_element = equal(name, element_step);
	if (pointer->is_precise || !(is_element || step_is_offset(name)) || !has_no_member_names(grouping, holder))
		return is_element ? element_step : name;
	if (node_is_array(grouping, holder) ||
	    is_in_row_of_children(grouping, holder, pointer_offset(typing->graph, pointer)))
		return element_step;
	return is_element ? offset_step(typing, pointer) : name;
}

static bool ends_in_element(const struct path *path)
{
	return path->steps.count && ends_with(*vector_last(&path->steps), "]") &&
	       !step_is_offset(*vector_last(&path->steps));
}

void path_add_step(struct path *path, const char *step)
{
	if (!*step)
		return;
	if (path->is_in_array && *step == '.' && !ends_in_element(path))
		vector_push(&path->steps, element_step);
	path->is_in_array = false;
	if (equal(step, element_step) && path->steps.count && ends_with(*vector_last(&path->steps), element_step))
		return;
	vector_push(&path->steps, step);
	if (!step_is_offset(step) && !equal(step, element_step))
		path->named_steps = path->steps.count;
}

void path_name_object(struct path *path, struct pool *pool, const char *word)
{
	const char *step = pool_format(pool, " > %s", word);
	path->steps.count = path->named_steps;
	if (!path->steps.count || !equal(*vector_last(&path->steps), step))
		vector_push(&path->steps, step);
	path->named_steps = path->steps.count;
	path->is_in_array = false;
}

const char *path_finish(struct path *path, struct pool *pool)
{
	const char **steps = path->steps.items;
	size_t count = path->steps.count, resumed = count;
	if (count && equal(steps[count - 1], element_step))
		resumed = --count;
	size_t length = strlen(path->root) + (count ? strlen(steps[0]) : 0);
	while (resumed > 1 && ((length += strlen(steps[resumed - 1])) <= LONGEST_PATH || resumed == count))
		resumed--;
	AUTO_TEXT text = {0};
	text_format(&text, "%s%s", path->root, count ? steps[0] : "");
	if (resumed > 1)
		text_add(&text, *steps[resumed] == '.' ? ".." : *steps[resumed] == ' ' ? " ..." : "...");
	for (size_t i = max_u64(resumed, 1); i < count; i++)
		text_add(&text, steps[i]);
	vector_free(&path->steps);
	return pool_intern(pool, text.items);
}
