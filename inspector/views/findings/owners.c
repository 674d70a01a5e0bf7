// Findings about who holds the objects: piles, leaks, mappings and growth.
#include "views/findings/finder.h"

#include <inttypes.h>

enum { NOTABLE_GROWTH = 64 << 10, MAX_LABELS = 6 };

// From a root down through its one large child at each level, to where there are many objects or a single big one.
static const struct branch *descend(const struct tree *tree, const struct branch *branch)
{
	while (branch->child_count && (branch->class == ROOT_CLASS || branch->count == 1)) {
		const struct branch *child = tree_child(tree, branch, 0);
		if (child->retained < branch->retained / (branch->class == ROOT_CLASS ? 3 : 2))
			break;
		branch = child;
	}
	return branch;
}

// What several roots share is named after the nearest of them.
static void name_nearest_root(struct analysis *analysis, uint32_t place, struct text *ret)
{
	const struct ownership *ownership = analysis->ownership;
	uint32_t steps[MAX_LABELS];
	size_t count = 0;
	for (; ownership->holders[place]; place = ownership->holders[place])
		steps[count++ % MAX_LABELS] = place;
	text_add(ret, graph_root(analysis->graph, ownership->nodes[place])->name);
	for (size_t i = 0; i < min_u64(count, MAX_LABELS); i++) {
		uint32_t step = steps[(count - 1 - i) % MAX_LABELS],
			 holder = ownership->nodes[ownership->holders[step]];
		const char *field =
			typing_field_name(analysis->typing, holder,
		                          ownership_pointer(analysis->graph, holder, ownership->nodes[step]));
		text_add(ret, *field == '.' ? field : "");
	}
}

static bool is_shared(const struct finder *finder, const struct branch *branch)
{
	return finder->analysis->holdings.list.items[branch->holding].root.kind == ROOT_SHARED;
}

/** Appends the path to a branch, as in "cache.buckets". */
static void name_branch(const struct finder *finder, const struct branch *branch, struct text *ret)
{
	u32_vector chain = {0};
	const struct branch *branches = finder->tree->branches.items;
	for (; branch->parent; branch = &branches[branch->parent])
		vector_push(&chain, branch - branches);
	if (is_shared(finder, branch) && chain.count)
		name_nearest_root(finder->analysis, branches[vector_pop(&chain)].largest, ret);
	else
		text_add(ret, branch->label);
	for (unsigned labels = 0; chain.count && labels < MAX_LABELS;) {
		const char *label = branches[vector_pop(&chain)].label;
		labels += *label == '.';
		text_add(ret, *label == '.' ? label : "");
	}
	vector_free(&chain);
}

static void add_pile(struct finder *finder, const struct branch *top)
{
	const struct tree *tree = finder->tree;
	AUTO_TEXT path = {0};
	const struct branch *pile = descend(tree, top);
	name_branch(finder, pile, &path);
	const char *what = "objects of many types";
	if (pile != top) {
		const struct class *class = &tree->classes->list.items[pile->class];
		if (heaps_is_mapping(finder->analysis->heaps, finder->analysis->ownership->nodes[pile->largest]))
			return;
		what = pool_format(finder->pool, "%s %s", human_count(pile->count).text,
		                   class->label       ? class->name
		                   : pile->count == 1 ? "untyped object"
		                                      : "untyped objects");
	}
	uint64_t whole = tree->branches.items[0].retained;
	bool counts_mappings = finder->totals.mapped_bytes > whole / 50;
	finder_add(finder,
	           (struct finding){
			   "retention", pile->retained, path.items,
			   pool_format(finder->pool, "%s keeps %s, %u%% of the heap%s%s", path.items, what,
	                               percent_of(pile->retained, whole), counts_mappings ? " and mappings" : "",
	                               is_shared(finder, top) && pile != top ? "; other roots reach it too" : ""),
			   tree_of_root(top->label), pile});
}

void find_piles(struct finder *finder)
{
	const struct branch *whole = finder->tree->branches.items;
	for (uint32_t i = 0, found = 0; i < whole->child_count && found < MOST_OF_A_KIND; i++) {
		const struct branch *top = tree_child(finder->tree, whole, i);
		if (finder->analysis->holdings.list.items[top->holding].state == STATE_REACHABLE &&
		    is_notable(top->retained, NOTABLE_BYTES, finder->totals.heap_bytes, 10)) {
			add_pile(finder, top);
			found++;
		}
	}
}

struct error *find_leaks(struct finder *finder)
{
	uint64_t bytes = finder->totals.by_state[STATE_LEAKED];
	AUTO(table_free) struct table leaks = {0};
	TRY(view_answer(&leaks_view, &(struct query){finder->analysis}, &leaks));
	if (!leaks.row_count)
		return NULL;
	const char *type = table_cell(&leaks, 0, "type").text, *cycle = table_cell(&leaks, 0, "cycle").text;
	const char *extent = leaks.row_count == 1 ? "is leaked:" : "is leaked, led by";
	const char *text = pool_format(finder->pool, "%s %s %s%s%s", extent,
	                               human_count(table_cell(&leaks, 0, "count").number).text, type,
	                               cycle ? ", in cycles through " : "", cycle ? cycle : "");
	finder_add(finder, (struct finding){cycle ? "cycle" : "leak",
	                                    bytes,
	                                    type,
	                                    text,
	                                    {&leaks_view},
	                                    &finder->tree->branches.items[finder->analysis->holdings.leaks + 1]});
	return NULL;
}

void find_mappings(struct finder *finder)
{
	const struct tree *tree = finder->tree;
	const struct branch *largest = NULL;
	vector_each(branch, &tree->branches)
		if (branch->class != ROOT_CLASS && (!largest || branch->shallow > largest->shallow) &&
		    heaps_is_mapping(finder->analysis->heaps, finder->analysis->ownership->nodes[branch->largest]))
			largest = branch;
	if (!largest ||
	    !is_notable(finder->totals.mapped_bytes, 4 * (uint64_t)NOTABLE_BYTES, finder->totals.resident, 10))
		return;
	const struct root *root = &finder->analysis->holdings.list.items[largest->holding].root;
	AUTO_TEXT path = {0};
	name_branch(finder, largest, &path);
	const char *holder = root->kind == ROOT_MAPPING
	                             ? "nothing points at the largest"
	                             : pool_format(finder->pool, "%s holds the largest", path.items);
	uint64_t address = analysis_address(finder->analysis, finder->analysis->ownership->nodes[largest->largest]);
	struct next_step next = {&path_view, "--address", pool_format(finder->pool, "0x%" PRIx64, address)};
	if (finder->query->command_tail && *finder->query->command_tail) // another run has other addresses
		next = tree_of_root(root->name);
	finder_add(finder,
	           (struct finding){
			   "mapping", finder->totals.mapped_bytes, path.items,
			   pool_format(finder->pool, "is in anonymous mappings that belong to no heap; %s", holder),
			   next, largest});
}

/** The deepest row under the first that still has most of its growth, while there is one object on the way. */
static size_t follow_growth(const struct table *tree, size_t top, struct text *path)
{
	int64_t growth = (int64_t)table_cell(tree, top, "retained_bytes_delta").number;
	size_t row = top;
	text_add(path, table_cell(tree, top, "label").text);
	while (row + 1 < tree->row_count && tree->parents.items[row + 1] == row &&
	       (row == top || (int64_t)table_cell(tree, row, "count_delta").number <= 1) &&
	       (int64_t)table_cell(tree, row + 1, "retained_bytes_delta").number >= growth / 3) {
		const char *label = table_cell(tree, ++row, "label").text;
		text_add(path, label[0] == '.' ? label : "");
	}
	return row;
}

struct error *find_growth(struct finder *finder)
{
	AUTO(table_free) struct table tree = {0};
	TRY(view_answer(&tree_view, &(struct query){finder->analysis, finder->query->baseline}, &tree));
	for (size_t top = 0, found = 0; top < tree.row_count && found < MOST_OF_A_KIND; top++) {
		int64_t growth = (int64_t)table_cell(&tree, top, "retained_bytes_delta").number;
		if (tree.parents.items[top] != NO_ROW || growth < NOTABLE_GROWTH)
			continue;
		AUTO_TEXT path = {0};
		size_t row = follow_growth(&tree, top, &path);
		int64_t more = (int64_t)table_cell(&tree, row, "count_delta").number;
		const char *by = row != top && more > 0
		                         ? pool_format(finder->pool, ", by %s %s", human_count(more).text,
		                                       table_cell(&tree, row, "type").text)
		                         : "";
		uint32_t branch = tree.items.items[row];
		finder_add(finder,
		           (struct finding){"growth", growth, path.items,
		                            pool_format(finder->pool, "more in %s%s", path.items, by),
		                            tree_of_root(table_cell(&tree, top, "label").text),
		                            branch == NO_ROW ? NULL : &finder->tree->branches.items[branch]});
		found++;
	}
	return NULL;
}
