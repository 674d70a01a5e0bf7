// Which library or language module keeps the memory alive: the rows of `roots`, summed by module.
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
	const struct holdings *holdings = &query->analysis->holdings;
	struct map rows = {0};
	for (size_t i = 0; i < holdings->list.count; i++) {
		const struct root *root = &holdings->list.items[i].root;
		if (!totals[i].count)
			continue;
		const char *none = root->kind == ROOT_SHARED ? "(several modules)" : "(no module)";
		const char *name = pool_intern(&table->pool, root->module ? root->module : none);
		if (!map_get(&rows, (uintptr_t)name)) {
			table_add(table, i, TEXT(name), NUMBER(0), NUMBER(0));
			map_put(&rows, (uintptr_t)name, table->row_count);
		}
		struct cell *cells =
			&table->cells.items[(map_get(&rows, (uintptr_t)name) - 1) * table->column_count];
		cells[1].number += totals[i].count;
		cells[2].number += totals[i].bytes;
	}
	map_free(&rows);
	return NULL;
}

const struct view modules_view = {"modules", "which library or language module keeps it alive?",
                                  VIEW_FILTERS | VIEW_COMPARES, columns, answer};
