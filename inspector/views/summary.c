// The figures of the whole snapshot, one a row.
#include "views/overview.h"
#include "views/view.h"

static const struct column columns[] = {{"key"}, {"value", COLUMN_MIXED}, {0}};

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	const struct snapshot *snapshot = analysis->snapshot;
	const struct residency *residency = &snapshot->residency;
	struct totals totals = *analysis_totals(analysis);
	const struct {
		const char *key;
		struct cell value;
	} rows[] = {
		{"program", TEXT(overview_program_name(analysis))},
		{"pid", NUMBER(snapshot->pid)},
		{"threads", NUMBER(snapshot->threads.count)},
		{"heaps", TEXT(overview_heap_names(analysis->heaps, " ", &table->pool))},
		{"residency", TEXT(residency->known ? "measured" : "estimated")},
		{"resident_bytes", NUMBER(totals.resident)},
		{"peak_resident_bytes", number_if(residency->known, residency->peak_bytes)},
		{"swapped_bytes", number_if(residency->known, residency->swapped_bytes)},
		{"objects", NUMBER(totals.objects)},
		{"heap_bytes", NUMBER(totals.heap_bytes)},
		{"typed_bytes", NUMBER(totals.typed_bytes)},
		{"reachable_bytes", NUMBER(totals.by_state[STATE_REACHABLE])},
		{"leaked_bytes",
	         number_if(analysis->journal->blind_spot != BLIND_SPOT_MEMORY, totals.by_state[STATE_LEAKED])},
		{"garbage_bytes", NUMBER(totals.by_state[STATE_GARBAGE])},
		{"unknown_bytes", NUMBER(totals.by_state[STATE_UNKNOWN])},
		{"mmap_bytes", NUMBER(totals.mapped_bytes)},
		{"free_resident_bytes", NUMBER(totals.free_resident)},
		{"problems", NUMBER(analysis->journal->problem_count)},
	};
	for (size_t i = 0; i < LENGTH(rows); i++)
		table_add(table, 0, TEXT(rows[i].key), rows[i].value);
	if (snapshot->approximation.is_approximate)
		table_add(table, 0, TEXT("changing_percent"),
		          NUMBER(approximation_changing_percent(&snapshot->approximation)));
	if (query->baseline) {
		TRY(analysis_complete(query->baseline));
		struct totals before = *analysis_totals(query->baseline);
		table_add(table, 0, TEXT("baseline_resident_bytes"), NUMBER(before.resident));
		table_add(table, 0, TEXT("baseline_objects"), NUMBER(before.objects));
		table_add(table, 0, TEXT("baseline_heap_bytes"), NUMBER(before.heap_bytes));
	}
	return NULL;
}

const struct view summary_view = {.name = "summary",
                                  .question = "where is the memory?",
                                  .flags = VIEW_READS_BASELINE | VIEW_UNRANKED | VIEW_ORDERED,
                                  .columns = columns,
                                  .answer = answer};
