// Which function allocated what is live. A row's item is its site.
#include "base/bitmap.h"
#include "views/view.h"

static const struct column columns[] = {
	{"function", COLUMN_TEXT, COLUMN_KEY},
	{"module", COLUMN_TEXT, COLUMN_KEY},
	{"source", COLUMN_TEXT, COLUMN_KEY},
	{"count", COLUMN_COUNT, COLUMN_COMPARED},
	{"shallow_bytes", COLUMN_BYTES, COLUMN_COMPARED | COLUMN_RANKS},
	{0},
};

static struct error *answer(const struct query *query, struct table *table)
{
	const struct ownership *ownership = query->analysis->ownership;
	const struct notes *notes = &query->analysis->heaps->notes;
	if (!notes->site_of)
		return error_new(
			"this snapshot does not say where its objects were allocated; start the program with "
			"heapinspect --record --run, or with the recorder in LD_PRELOAD");
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	AUTO_FREE struct total *totals = NEW_ARRAY(struct total, notes->sites.count);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!ownership_is_object(ownership, place) || (selected && !bitmap_get(selected, place)) ||
		    ownership_state(ownership, place) == STATE_GARBAGE ||
		    heaps_is_mapping(query->analysis->heaps, ownership->nodes[place]))
			continue;
		struct total *total = &totals[notes->site_of[ownership->nodes[place]]];
		total->count++;
		total->bytes += ownership_size(ownership, place);
	}
	for (size_t i = 0; i < notes->sites.count; i++) {
		const struct site *site = &notes->sites.items[i];
		if (totals[i].count)
			table_add(table, i, TEXT(i ? site->function : "(unknown)"), TEXT(site->module),
			          TEXT(site->source), NUMBER(totals[i].count), NUMBER(totals[i].bytes));
	}
	table->caveat = notes->sites_caveat;
	return NULL;
}

const struct view sites_view = {.name = "sites",
                                .question = "which function allocated what is live?",
                                .flags = VIEW_FILTERS | VIEW_COMPARES,
                                .columns = columns,
                                .answer = answer};
