// What no root can reach, by type. A row's item is its class.
#include "analysis/cycles.h"
#include "base/bitmap.h"
#include "base/text.h"
#include "views/view.h"

static const struct column columns[] = {
	{"type", COLUMN_TEXT, COLUMN_KEY},
	{"heap", COLUMN_TEXT, COLUMN_KEY | COLUMN_DETAIL},
	{"count", COLUMN_COUNT, COLUMN_COMPARED},
	{"shallow_bytes", COLUMN_BYTES, COLUMN_COMPARED},
	{"retained_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{"cycle"},
	{"example", COLUMN_ADDRESS},
	{0},
};

static const char *name_site(const struct notes *notes, struct pool *pool, uint32_t object)
{
	const struct site *site = &notes->sites.items[notes->site_of[object]];
	return site->function && site->source ? pool_format(pool, "%s (%s)", site->function, site->source)
	                                      : site->function;
}

static uint64_t *select_leaked(const struct ownership *ownership, const uint64_t *selected)
{
	uint64_t *leaked = bitmap_new(ownership->count);
	for (uint32_t place = ownership->leaks_start; place < ownership->count; place++)
		if (ownership_state(ownership, place) == STATE_LEAKED && (!selected || bitmap_get(selected, place)))
			bitmap_set(leaked, place);
	return leaked;
}

static const char *explain_no_rows(enum blind_spot blind_spot, bool is_filtered)
{
	if (blind_spot == BLIND_SPOT_MEMORY)
		return "Leaks cannot be told, because part of the memory is missing.";
	if (is_filtered)
		return "No leak matches.";
	return blind_spot ? "No leak was found, but a heap could not be read." : "Nothing is leaked.";
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	const struct ownership *ownership = analysis->ownership;
	const struct classes *classes = &analysis->classes;
	const struct notes *notes = &analysis->heaps->notes;
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	table->if_empty = explain_no_rows(analysis->journal->blind_spot, selected);
	if (notes->site_of && !query->baseline)
		table->columns[table->column_count++] = (struct column){.name = "site"};
	if (ownership->leaks_start == ownership->count)
		return NULL;

	AUTO_FREE uint64_t *leaked = select_leaked(ownership, selected);
	AUTO_FREE struct class_total *totals = classes_totals(classes, leaked);
	AUTO_FREE const char **cycles = (const char **)NEW_ARRAY(char *, classes->list.count);
	vector_each(cycle, &ownership->cycles)
		if (bitmap_get(leaked, cycle->entry) && !cycles[class_id_at(classes, cycle->entry)])
			cycles[class_id_at(classes, cycle->entry)] = cycle_name(analysis, cycle, &table->pool);
	for (size_t i = 0; i < classes->list.count; i++) {
		const struct class *class = &classes->list.items[i];
		uint32_t example = ownership->nodes[totals[i].largest];
		if (totals[i].count)
			table_add(table, i, TEXT(class->name), TEXT(class->heap->walker->name),
			          NUMBER(totals[i].count), NUMBER(totals[i].shallow), NUMBER(totals[i].retained),
			          TEXT(cycles[i]), NUMBER(analysis_address(analysis, example)),
			          TEXT(notes->site_of ? name_site(notes, &table->pool, example) : NULL));
	}
	return NULL;
}

const struct view leaks_view = {.name = "leaks",
                                .question = "what can no root reach?",
                                .flags = VIEW_FILTERS | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer,
                                .optional_column = "site"};
