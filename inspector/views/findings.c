// What to look at first, in plain sentences, each with the command to run next. A row's item is its branch of the
// tree, or 0. A finding must be large both in bytes and as a share, so that a small healthy process has none.
#include "base/text.h"
#include "views/totals.h"
#include "views/view.h"

#include <inttypes.h>

static const struct column columns[] = {
	{"kind"}, {"bytes", COLUMN_BYTES, COLUMN_RANKS}, {"subject"}, {"explanation"}, {"next"}, {0},
};

enum { NOTABLE_BYTES = 1 << 20, NOTABLE_GROWTH = 64 << 10, MOST_OF_A_KIND = 3, MAX_LABELS = 6 };

struct finder {
	const struct query *query;
	struct analysis *analysis;
	struct table *table;
	struct pool *pool;
	const struct tree *tree;
	struct totals totals;
};

struct finding {
	const char *kind;
	uint64_t bytes;
	const char *subject, *explanation;
	const char *options; // of the next command
	const struct branch *branch;
};

static void add(struct finder *finder, struct finding finding)
{
	table_add(finder->table, finding.branch ? finding.branch - finder->tree->branches.items : 0,
	          TEXT(finding.kind), number_if(finding.bytes, finding.bytes),
	          TEXT(pool_intern(finder->pool, finding.subject)), TEXT(finding.explanation),
	          TEXT(pool_format(finder->pool, "%s %s%s", finder->query->command, finding.options,
	                           finder->query->command_tail)));
}

static bool is_notable(uint64_t bytes, uint64_t whole, unsigned percent)
{
	return bytes >= NOTABLE_BYTES && bytes >= whole / 100 * percent;
}

static const char *tree_of_root(struct finder *finder, const char *root)
{
	return pool_format(finder->pool, "--view tree --root %s", shell_quote(finder->pool, root));
}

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
	add(finder,
	    (struct finding){"retention", pile->retained, path.items,
	                     pool_format(finder->pool, "%s keeps %s, %u%% of the heap%s", path.items, what,
	                                 percent_of(pile->retained, tree->branches.items[0].retained),
	                                 is_shared(finder, top) && pile != top ? "; other roots reach it too" : ""),
	                     tree_of_root(finder, top->label), pile});
}

static void find_piles(struct finder *finder)
{
	const struct branch *whole = finder->tree->branches.items;
	for (uint32_t i = 0, found = 0; i < whole->child_count && found < MOST_OF_A_KIND; i++) {
		const struct branch *top = tree_child(finder->tree, whole, i);
		if (finder->analysis->holdings.list.items[top->holding].state == STATE_REACHABLE &&
		    is_notable(top->retained, finder->totals.heap_bytes, 10)) {
			add_pile(finder, top);
			found++;
		}
	}
}

static struct error *find_leaks(struct finder *finder)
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
	add(finder, (struct finding){cycle ? "cycle" : "leak", bytes, type, text, "--view leaks",
	                             &finder->tree->branches.items[finder->analysis->holdings.leaks + 1]});
	return NULL;
}

static void find_free_memory(struct finder *finder)
{
	const struct totals *totals = &finder->totals;
	const struct arena_usage *worst = NULL;
	vector_each(arena, &analysis_usage(finder->analysis)->arenas)
		worst = !worst || arena->free.resident > worst->free.resident ? arena : worst;
	if (worst && is_notable(totals->free_resident / 4, totals->resident / 4, 20)) {
		const char *place =
			pool_format(finder->pool, "%s %s", worst->heap->walker->name, worst->arena->name);
		const char *trim = !worst->arena->can_trim ? ""
		                   : totals->trimmable > totals->free_resident / 10
		                           ? pool_format(finder->pool, "; a trim would give back %s",
		                                         human_size(totals->trimmable).text)
		                           : "; live objects pin its pages, so a trim would not help";
		add(finder,
		    (struct finding){
			    "fragmentation", totals->free_resident, place,
			    pool_format(finder->pool, "is free but resident, most of it in %s%s", place, trim),
			    totals->trimmable > totals->free_resident / 2 ? "--view heaps" : "--view waste"});
	}
	if (is_notable(totals->by_state[STATE_GARBAGE] / 4, totals->resident / 4, 20))
		add(finder,
		    (struct finding){"garbage", totals->by_state[STATE_GARBAGE], "(garbage)",
		                     "is garbage that the runtime has not collected yet",
		                     tree_of_root(finder, "(garbage)"),
		                     &finder->tree->branches.items[finder->analysis->holdings.garbage + 1]});
}

static void find_mappings(struct finder *finder)
{
	const struct tree *tree = finder->tree;
	const struct branch *largest = NULL;
	vector_each(branch, &tree->branches)
		if (branch->class != ROOT_CLASS && (!largest || branch->shallow > largest->shallow) &&
		    heaps_is_mapping(finder->analysis->heaps, finder->analysis->ownership->nodes[branch->largest]))
			largest = branch;
	if (!largest || !is_notable(finder->totals.mapped_bytes / 4, finder->totals.resident / 4, 10))
		return;
	const struct root *root = &finder->analysis->holdings.list.items[largest->holding].root;
	const char *holder = root->kind == ROOT_MAPPING
	                             ? "nothing points at the largest"
	                             : pool_format(finder->pool, "%s holds the largest", root->name);
	uint64_t address = analysis_address(finder->analysis, finder->analysis->ownership->nodes[largest->largest]);
	add(finder,
	    (struct finding){
		    "mapping", finder->totals.mapped_bytes, root->name,
		    pool_format(finder->pool, "is in anonymous mappings that belong to no heap; %s", holder),
		    pool_format(finder->pool, "--view path --address 0x%" PRIx64, address), largest});
}

static struct error *find_other_memory(struct finder *finder)
{
	static const char *const kinds[][2] = {{"stack", "the stack of"},
	                                       {"data", "static data of"},
	                                       {"shared", "shared memory:"},
	                                       {"file", "the mapped file"}};
	AUTO(table_free) struct table memory = {0};
	TRY(view_answer(&memory_view, &(struct query){finder->analysis}, &memory));
	for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
		uint64_t bytes = 0;
		const char *first = NULL;
		size_t count = 0;
		for (size_t row = 0; row < memory.row_count; row++) {
			if (!equal(table_cell(&memory, row, "category").text, kinds[kind][0]))
				continue;
			bytes += table_cell(&memory, row, "resident_bytes").number;
			first = count++ ? first : table_cell(&memory, row, "detail").text;
		}
		if (first && is_notable(bytes / 16, finder->totals.resident / 16, 15))
			add(finder, (struct finding){kinds[kind][0], bytes, first,
			                             pool_format(finder->pool, "is %s %s%s", kinds[kind][1], first,
			                                         count > 1 ? " and others" : ""),
			                             "--view memory"});
	}
	return NULL;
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

static struct error *find_growth(struct finder *finder)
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
		add(finder, (struct finding){"growth", growth, path.items,
		                             pool_format(finder->pool, "more in %s%s", path.items, by),
		                             tree_of_root(finder, table_cell(&tree, top, "label").text),
		                             branch == NO_ROW ? NULL : &finder->tree->branches.items[branch]});
		found++;
	}
	return NULL;
}

// Advice has no bytes of its own, so it comes after what holds memory.
static void advise_on_types(struct finder *finder)
{
	const struct tree *tree = finder->tree;
	const struct branch *largest = NULL;
	vector_each(branch, &tree->branches)
		if (tree->classes->list.items[branch->class].held_by &&
		    (!largest || branch->retained > largest->retained))
			largest = branch;
	if (largest && is_notable(largest->retained, finder->totals.heap_bytes, 5)) {
		const char *field = tree->classes->list.items[largest->class].held_by;
		const char *hint = shell_quote(finder->pool, pool_format(finder->pool, "%s = TYPE *", field));
		add(finder,
		    (struct finding){"hint", 0, field,
		                     pool_format(finder->pool, "%s behind %s has no type; a hint can give it one",
		                                 human_size(largest->retained).text, field),
		                     pool_format(finder->pool, "--hint %s", hint), largest});
	}
}

static struct error *advise_on_debug_information(struct finder *finder)
{
	AUTO(table_free) struct table modules = {0};
	TRY(view_answer(&modules_view, &(struct query){finder->analysis}, &modules));
	uint64_t untyped = finder->totals.heap_bytes - finder->totals.typed_bytes;
	for (size_t row = 0; row < min_u64(modules.row_count, MOST_OF_A_KIND); row++) {
		const char *name = table_cell(&modules, row, "module").text;
		const struct module *module = program_module_named(finder->analysis->program, name);
		uint64_t bytes = min_u64(table_cell(&modules, row, "retained_bytes").number, untyped);
		if (module && !module->dwarf && is_notable(bytes, finder->totals.heap_bytes, 10))
			add(finder,
			    (struct finding){
				    "debug-info", 0, name,
				    pool_format(finder->pool,
			                        "%s has no debug information, so what it holds has no types", name),
				    "--debug-dir DIR"});
	}
	return NULL;
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	struct finder finder = {query, analysis, table, &table->pool, analysis_tree(analysis), totals_of(analysis)};
	table->if_empty = "Nothing stands out.";
	if (query->baseline)
		TRY(find_growth(&finder));
	if (!table->row_count) // what grew matters more than what is merely large
		find_piles(&finder);
	TRY(find_leaks(&finder));
	find_free_memory(&finder);
	find_mappings(&finder);
	TRY(find_other_memory(&finder));
	size_t problems = analysis->journal->problem_count;
	if (problems)
		add(&finder, (struct finding){"problems", 0, analysis->journal->problems.items[0].kind,
		                              pool_format(finder.pool, "%zu thing%s corrupt or missing", problems,
		                                          problems == 1 ? " is" : "s are"),
		                              "--view problems"});
	advise_on_types(&finder);
	return advise_on_debug_information(&finder);
}

const struct view findings_view = {"findings", "what should I look at first?", VIEW_READS_BASELINE, columns,
                                   answer};
