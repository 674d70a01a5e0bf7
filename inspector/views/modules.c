// Which library or language module keeps the memory alive: the rows of `roots`, summed by module.
// A row's item is the first of its retainers.
#include "views/view.h"

static const struct column columns[] = {
	{"module", COLUMN_TEXT, COLUMN_KEY},
	{"retained_count", COLUMN_COUNT, COLUMN_COMPARED},
	{"retained_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{0},
};

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO_FREE struct total *totals = NULL;
	TRY(query_root_totals(query, &totals));
	const struct retainers *retainers = &query->analysis->retainers;
	for (size_t i = 0; i < retainers->list.count; i++) {
		const struct root *root = &retainers->list.items[i].root;
		const char *none = root->kind == ROOT_SHARED ? "(several modules)" : "(no module)";
		if (totals[i].count)
			table_sum(table, i, TEXT(root->module ? root->module : none), NUMBER(totals[i].count),
			          NUMBER(totals[i].bytes));
	}
	return NULL;
}

const struct view modules_view = {.name = "modules",
                                  .question = "which library or language module keeps it alive?",
                                  .flags = VIEW_FILTERS | VIEW_COMPARES,
                                  .columns = columns,
                                  .answer = answer};
