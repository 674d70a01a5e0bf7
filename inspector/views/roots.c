// Which variable keeps the memory alive. A row's item is its retainer.
#include "views/view.h"

static const struct column columns[] = {
	{"root", COLUMN_TEXT, COLUMN_KEY},
	{"kind", COLUMN_TEXT, COLUMN_KEY},
	{"module", COLUMN_TEXT, COLUMN_DETAIL},
	{"type", COLUMN_TEXT, COLUMN_DETAIL},
	{"address", COLUMN_ADDRESS, COLUMN_DETAIL},
	{"retained_count", COLUMN_COUNT, COLUMN_COMPARED},
	{"retained_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"thread", COLUMN_NUMBER},
	{0},
};

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO_FREE struct total *totals = NULL;
	TRY(query_root_totals(query, &totals));
	const struct retainers *retainers = &query->analysis->retainers;
	for (size_t i = 0; i < retainers->list.count; i++) {
		const struct root *root = &retainers->list.items[i].root;
		if (totals[i].count)
			table_add(table, i, TEXT(root->name), TEXT(root_kind_name(root->kind)), TEXT(root->module),
			          TEXT(root->type_name), number_if(root->address, root->address),
			          NUMBER(totals[i].count), NUMBER(totals[i].bytes),
			          number_if(root->thread, root->thread));
	}
	return NULL;
}

const struct view roots_view = {.name = "roots",
                                .question = "which variable keeps it alive?",
                                .flags = VIEW_FILTERS | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer};
