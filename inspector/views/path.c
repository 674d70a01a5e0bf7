// Why something is alive: the shortest path from a root to one object, or the commonest paths to a type.
// A row's item is its node.
#include "base/bitmap.h"
#include "base/text.h"
#include "views/view.h"

enum { LONGEST_RUN_SHOWN = 4, PATHS_SHOWN = 5 };

/**
 * Every link of a chain ends a path of its own, so all in full would be quadratic. Later ones keep their last
 * steps.
 */
enum { ROWS_IN_FULL = 100000, LAST_STEPS = 8 };

static const struct column columns[] = {
	{"path", COLUMN_NUMBER},
	{"count", COLUMN_COUNT},
	{"step", COLUMN_NUMBER},
	{"via"},
	{"address", COLUMN_ADDRESS},
	{"type"},
	{"link"},
	{0},
};

struct path {
	uint32_t number;
	uint64_t count;
};

/** The pointer by which the search reached a place; NULL for a root or an entry. */
static const struct pointer *pointer_to(const struct ownership *ownership, uint32_t place)
{
	uint32_t holder = ownership_holder(ownership, place);
	return holder ? ownership_pointer(ownership->graph, ownership->nodes[holder], ownership->nodes[place])
	              : NULL;
}

static void add_step(struct table *table, struct analysis *analysis, struct path path, uint64_t step,
                     const char *via, uint32_t node)
{
	uint64_t address = node == NO_NODE ? 0 : analysis_address(analysis, node);
	const struct pointer *pointer =
		node == NO_NODE ? NULL
				: pointer_to(analysis->ownership, ownership_place(analysis->ownership, node));
	table_add(table, node, NUMBER(path.number), NUMBER(path.count), NUMBER(step), TEXT(via),
	          number_if(address, address), TEXT(node == NO_NODE ? NULL : analysis_type_name(analysis, node)),
	          TEXT(pointer ? link_name(pointer->link) : NULL));
}

static const char *name_step(const struct query *query, uint32_t place)
{
	struct analysis *analysis = query->analysis;
	const struct ownership *ownership = analysis->ownership;
	if (!ownership_holder(ownership, place))
		return analysis->retainers.list.items[retainer_of_top(&analysis->retainers, place)].root.name;
	return query_pointer_name(query, ownership->nodes[ownership_holder(ownership, place)],
	                          pointer_to(ownership, place));
}

static void add_path_to(const struct query *query, struct table *table, uint32_t node)
{
	struct analysis *analysis = query->analysis;
	const struct classes *classes = &analysis->classes;
	u32_vector places = {0}; // from the object up
	for (uint32_t place = ownership_place(analysis->ownership, node); place;
	     place = ownership_holder(analysis->ownership, place))
		vector_push(&places, place);
	for (size_t left = places.count; left; left--) {
		uint32_t place = places.items[left - 1];
		size_t step = places.count - left, run = 0;
		add_step(table, analysis, (struct path){.number = 1, .count = 1}, step, name_step(query, place),
		         analysis->ownership->nodes[place]);
		while (query->is_for_reading && run + 1 < left &&
		       class_id_at(classes, places.items[left - 2 - run]) == class_id_at(classes, place))
			run++;
		if (run > LONGEST_RUN_SHOWN) {
			add_step(table, analysis, (struct path){.number = 1, .count = 1}, step + 1,
			         pool_format(&table->pool, "(%s more of that type)", human_count(run - 1).text),
			         NO_NODE);
			left -= run - 1;
		}
	}
	vector_free(&places);
}

struct ending {
	uint64_t count;
	uint32_t branch, example;
};

static int compare_endings(const void *left, const void *right)
{
	const struct ending *a = left, *b = right;
	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->branch, b->branch);
}

static void add_merged_path(struct analysis *analysis, struct table *table, const struct tree *tree,
                            struct path path, const struct ending *ending, uint32_t length)
{
	bool is_whole = table->row_count < ROWS_IN_FULL || length <= LAST_STEPS + 1;
	u32_vector branches = {0};
	for (uint32_t branch = ending->branch; branch && (is_whole || branches.count < LAST_STEPS);
	     branch = tree->branches.items[branch].parent)
		vector_push(&branches, branch);
	size_t step = length - branches.count;
	if (step)
		add_step(table, analysis, path, 0, pool_format(&table->pool, "(%zu steps)", step), NO_NODE);
	for (; branches.count; step++) {
		const struct branch *branch = &tree->branches.items[vector_pop(&branches)];
		add_step(table, analysis, path, step, branch->label,
		         analysis->ownership->nodes[branches.count ? branch->largest : ending->example]);
	}
	vector_free(&branches);
}

// Like paths are found by merging the tree of shortest paths, as the dominator tree is merged for `tree`.
static void add_commonest_paths(const struct query *query, struct table *table, const uint64_t *selected)
{
	struct analysis *analysis = query->analysis;
	struct tree *tree = tree_merge(&analysis->classes, TREE_OF_HOLDERS);
	AUTO_FREE struct ending *endings = NEW_ARRAY(struct ending, tree->branches.count);
	for (uint32_t place = analysis->ownership->count; --place;) {
		struct ending *ending = &endings[tree->of_place[place]];
		if ((!selected || bitmap_get(selected, place)) && ownership_is_object(analysis->ownership, place))
			*ending = (struct ending){
				.count = ending->count + 1, .branch = tree->of_place[place], .example = place};
	}
	AUTO_FREE uint32_t *lengths = NEW_ARRAY(uint32_t, tree->branches.count);
	for (size_t branch = 1; branch < tree->branches.count; branch++)
		lengths[branch] = lengths[tree->branches.items[branch].parent] + 1;
	qsort(endings, tree->branches.count, sizeof *endings, compare_endings);
	for (size_t i = 0; i < tree->branches.count && endings[i].count; i++) {
		if (query->is_for_reading && i == PATHS_SHOWN) {
			table->caption = "Those are the commonest paths; --csv lists all.";
			break;
		}
		add_merged_path(analysis, table, tree, (struct path){.number = i + 1, .count = endings[i].count},
		                &endings[i], lengths[endings[i].branch]);
	}
	tree_destroy(tree);
}

static struct error *answer(const struct query *query, struct table *table)
{
	table->has_numbered_runs = true;
	if (query->address || query->node) {
		uint32_t node;
		TRY(query_node(query, &node));
		add_path_to(query, table, node);
		return NULL;
	}
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	add_commonest_paths(query, table, selected);
	return NULL;
}

const struct view path_view = {.name = "path",
                               .question = "why is --address, or --type, alive?",
                               .flags = VIEW_FILTERS | VIEW_ADDRESS | VIEW_UNRANKED | VIEW_NEEDS_SUBJECT |
                                        VIEW_ORDERED,
                               .columns = columns,
                               .answer = answer};
