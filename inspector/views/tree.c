// Who owns what: the merged dominator tree. A row's item is its branch.
#include "base/bitmap.h"
#include "views/view.h"

static const struct column columns[] = {
	{"id", COLUMN_NUMBER, COLUMN_DETAIL},
	{"parent", COLUMN_NUMBER, COLUMN_DETAIL},
	{"depth", COLUMN_NUMBER, COLUMN_DETAIL},
	{"label", COLUMN_TEXT, COLUMN_KEY},
	{"type", COLUMN_TEXT, COLUMN_KEY},
	{"count", COLUMN_COUNT, COLUMN_COMPARED},
	{"shallow_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"retained_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{0},
};

// The owners of what is selected stay, with their counts, but only selected bytes count.
static void narrow(const struct tree *tree, const uint64_t *selected, struct branch *branches)
{
	const struct ownership *ownership = tree->classes->ownership;
	for (size_t i = 0; i < tree->branches.count; i++)
		branches[i].count = branches[i].shallow = branches[i].retained = 0;
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (bitmap_get(selected, place)) {
			branches[tree->of_place[place]].count++;
			branches[tree->of_place[place]].shallow += ownership_size(ownership, place);
		}
	}
	for (size_t i = tree->branches.count; --i;) {
		branches[i].count = branches[i].count ? branches[i].count : tree->branches.items[i].count;
		branches[i].retained += branches[i].shallow;
		branches[branches[i].parent].retained += branches[i].retained;
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select_retained(query, &selected));
	const struct tree *tree = analysis_tree(query->analysis);
	AUTO_FREE struct branch *branches = NEW_ARRAY(struct branch, tree->branches.count);
	memcpy(branches, tree->branches.items, tree->branches.count * sizeof *branches);
	if (selected)
		narrow(tree, selected, branches);
	AUTO_FREE uint32_t *rows = NEW_ARRAY(uint32_t, tree->branches.count);
	rows[0] = NO_ROW;
	for (size_t i = 1; i < tree->branches.count; i++) {
		const struct branch *branch = &branches[i];
		if (!branch->retained)
			continue;
		rows[i] = table->row_count;
		vector_push(&table->parents, rows[branch->parent]);
		table_add(table, i, NO_VALUE, NO_VALUE, NO_VALUE, TEXT(branch->label),
		          TEXT(branch_type_name(tree, branch)), NUMBER(max_u64(branch->count, 1)),
		          NUMBER(branch->shallow), NUMBER(branch->retained));
	}
	return NULL;
}

const struct view tree_view = {.name = "tree",
                               .question = "who owns what?",
                               .flags = VIEW_FILTERS | VIEW_COMPARES | VIEW_TREE,
                               .columns = columns,
                               .answer = answer};
