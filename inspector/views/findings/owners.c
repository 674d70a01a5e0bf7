// Findings about who holds the objects: piles, leaks, mappings and growth.
#include "views/findings/finder.h"

#include <inttypes.h>

enum { NOTABLE_GROWTH = 64 << 10, LARGE_BLOCK = 64 << 10 };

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

static bool lies_under(const struct tree *tree, uint32_t branch, const struct branch *above)
{
	while (&tree->branches.items[branch] > above)
		branch = tree->branches.items[branch].parent;
	return &tree->branches.items[branch] == above;
}

// A large block costs no memory until it is written to.
static uint64_t resident_part(const struct finder *finder, const struct branch *pile)
{
	const struct analysis *analysis = finder->analysis;
	const struct ownership *ownership = analysis->ownership;
	uint64_t bytes = pile->retained;
	const struct residency *residency = &analysis->snapshot->residency;
	for (uint32_t place = 1; residency->known && place < ownership->count; place++) {
		uint32_t object = ownership->nodes[place];
		if (ownership_retained(ownership, place) < LARGE_BLOCK ||
		    ownership_size(ownership, place) < LARGE_BLOCK || heaps_is_mapping(analysis->heaps, object) ||
		    !lies_under(finder->tree, finder->tree->of_place[place], pile))
			continue;
		uint64_t start = graph_start(analysis->graph, object), size = ownership_size(ownership, place);
		bytes -= size - ranges_overlap(&residency->resident, start, start + size);
	}
	return bytes;
}

static const char *name_contents(const struct finder *finder, const struct branch *pile)
{
	if (pile->class == ROOT_CLASS)
		return "objects of many types";
	const char *type = branch_type_name(finder->tree, pile),
		   *count = pool_intern(finder->pool, human_count(pile->count).text);
	return starts_with(type, "?") ? pool_format(finder->pool, "%s untyped object%s", count, plural(pile->count))
	                              : pool_format(finder->pool, "%s %s", count, type);
}

static void add_pile(struct finder *finder, const struct branch *top, const struct branch *start)
{
	const struct branch *pile = descend(finder->tree, start);
	if (pile != top &&
	    heaps_is_mapping(finder->analysis->heaps, finder->analysis->ownership->nodes[pile->largest]))
		return;
	AUTO_TEXT path = {0}, text = {0};
	finder_name_branch(finder, pile, &path);
	uint64_t whole = finder->tree->branches.items[0].retained, resident = resident_part(finder, pile);
	text_format(&text, "%s keeps %s, %u%% of the heap", path.items, name_contents(finder, pile),
	            percent_of(pile->retained, whole));
	if (finder->totals.mapped_bytes > whole / 50)
		text_add(&text, " and mappings");
	if (resident < pile->retained / 2)
		text_format(&text, ", but only %s is resident", human_size(resident).text);
	if (finder_is_shared(finder, top) && pile != top)
		text_add(&text, "; other roots reach it too");
	finder_add(finder, (struct finding){"retention", pile->retained, path.items,
	                                    pool_intern(finder->pool, text.items), tree_of_root(top->label), pile});
}

static bool is_pile(const struct finder *finder, const struct branch *branch)
{
	return is_notable(branch->retained, NOTABLE_BYTES, finder->totals.heap_bytes, 10);
}

// Where all is linked to all, most of a heap is in one shared row, whose parts have little to do with each other.
void find_piles(struct finder *finder)
{
	const struct tree *tree = finder->tree;
	const struct branch *whole = tree->branches.items;
	for (uint32_t i = 0, found = 0; i < whole->child_count && found < MOST_OF_A_KIND; i++) {
		const struct branch *top = tree_child(tree, whole, i);
		if (finder->analysis->holdings.list.items[top->holding].state != STATE_REACHABLE ||
		    !is_pile(finder, top))
			continue;
		uint32_t parts = 0;
		while (finder_is_shared(finder, top) && parts < min_u64(top->child_count, MOST_OF_A_KIND) &&
		       is_pile(finder, tree_child(tree, top, parts)))
			add_pile(finder, top, tree_child(tree, top, parts++));
		if (!parts)
			add_pile(finder, top, top);
		found++;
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
	finder_name_branch(finder, largest, &path);
	const char *holder = root->kind == ROOT_MAPPING
	                             ? "nothing points at the largest"
	                             : pool_format(finder->pool, "%s holds the largest", path.items);
	uint64_t address = analysis_address(finder->analysis, finder->analysis->ownership->nodes[largest->largest]);
	struct next_step next = {&path_view, "--address", pool_format(finder->pool, "0x%" PRIx64, address)};
	if (*finder->query->command.tail) // another run has other addresses
		next = tree_of_root(root->name);
	finder_add(finder,
	           (struct finding){
			   "mapping", finder->totals.mapped_bytes, path.items,
			   pool_format(finder->pool, "is in anonymous mappings that belong to no heap; %s", holder),
			   next, largest});
}

/** The deepest row under the first that still has most of its growth, while there is one object on the way. */
static size_t follow_growth(const struct table *tree, size_t top, bool is_shared, struct text *path)
{
	int64_t growth = (int64_t)table_cell(tree, top, "retained_bytes_delta").number;
	size_t row = top;
	text_add(path, table_cell(tree, top, "label").text);
	while (row + 1 < tree->row_count && tree->parents.items[row + 1] == row &&
	       (row == top || (int64_t)table_cell(tree, row, "count_delta").number <= 1) &&
	       (int64_t)table_cell(tree, row + 1, "retained_bytes_delta").number >= growth / 3) {
		const char *label = table_cell(tree, ++row, "label").text;
		if (row == top + 1 && is_shared)
			text_format(path, " > %s", table_cell(tree, row, "type").text);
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
		bool is_shared = finder_is_shared(finder, &finder->tree->branches.items[tree.items.items[top]]);
		size_t row = follow_growth(&tree, top, is_shared, &path);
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
