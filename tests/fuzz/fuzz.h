// What the fuzzers share.
#pragma once

#include "heapwalkers/walkers.h"
#include "tests/unit/made_heap.h"
#include "views/view.h"

#include <omp.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline bool succeeded(struct error *error)
{
	if (error)
		error_destroy(error);
	return !error;
}

static inline void answer_every_view(struct analysis *analysis)
{
	struct query query = {analysis, .node = analysis->heaps->objects.count > 0, .command = {"", "", ""}};
	for (const struct view *const *view = all_views; *view; view++) {
		AUTO(table_free) struct table table = {0};
		struct cell cells[MAX_COLUMNS];
		bool is_answered = succeeded(view_answer(*view, &query, &table));
		for (size_t row = 0; is_answered && row < table.row_count; row++)
			table_get_row(&table, row, cells);
	}
}

/** Takes a core through every stage. An error is a fine answer; a crash, a leak or a hang is not. */
static inline void inspect_core(const uint8_t *bytes, size_t size)
{
	omp_set_num_threads(1);
	AUTO(journal_free) struct journal journal = {0};
	struct settings settings = {.walkers = built_in_walkers};
	struct snapshot *snapshot = NULL;
	struct analysis *analysis = NULL;
	if (succeeded(snapshot_from_bytes(bytes, size, &journal, &snapshot)) &&
	    succeeded(analysis_open(snapshot, &settings, &journal, &analysis)) &&
	    succeeded(analysis_complete(analysis)))
		answer_every_view(analysis);
	analysis_destroy(analysis);
}
