// What is corrupt or missing. A row's item is the object concerned, or NO_OBJECT.
#include "views/view.h"

static const struct column columns[] = {{"kind"}, {"address", COLUMN_ADDRESS}, {"detail"}, {0}};

static struct error *answer(const struct query *query, struct table *table)
{
	const struct analysis *analysis = query->analysis;
	vector_each(problem, &analysis->journal->problems)
		table_add(table, heaps_object_at(analysis->heaps, problem->address), TEXT(problem->kind),
		          number_if(problem->address, problem->address), TEXT(problem->detail));
	table->omitted = analysis->journal->problem_count - analysis->journal->problems.count;
	table->if_empty = "No problem was found.";
	return NULL;
}

const struct view problems_view = {"problems", "what is corrupt or missing?", 0, columns, answer};
