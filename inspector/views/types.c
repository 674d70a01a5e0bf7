// How many objects of each type there are, and how much they keep alive. A row's item is its class.
#include "views/view.h"

static const struct column columns[] = {
	{"type", COLUMN_TEXT, COLUMN_KEY},
	{"heap", COLUMN_TEXT, COLUMN_KEY},
	{"count", COLUMN_COUNT, COLUMN_COMPARED},
	{"shallow_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"retained_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"evidence"},
	{0},
};

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	const struct classes *classes = &query->analysis->classes;
	AUTO_FREE struct class_total *totals = classes_totals(classes, selected);
	for (size_t i = 0; i < classes->list.count; i++) {
		const struct class *class = &classes->list.items[i];
		if (totals[i].count)
			table_add(table, i, TEXT(class->name), TEXT(class->heap->walker->name),
			          NUMBER(totals[i].count), NUMBER(totals[i].shallow), NUMBER(totals[i].retained),
			          TEXT(evidence_name(totals[i].evidence)));
	}
	if (!selected)
		table->if_empty = "The heap is empty.";
	return NULL;
}

const struct view types_view = {.name = "types",
                                .question = "how many of each type, and how much do they keep alive?",
                                .flags = VIEW_FILTERS | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer};
