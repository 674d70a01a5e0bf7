#include "ui/report.h"

struct error *report_answer(const struct report *report, struct table *ret)
{
	struct query query = report->query;
	query.most_rows = report->sort ? 0 : report->top;
	TRY(view_answer(report->view, &query, ret));
	size_t top = report->top ?: SIZE_MAX;
	int column = report->sort ? table_column(ret, report->sort) : -1;
	if (column >= 0)
		table_sort(ret, column, top);
	else if (report->top || report->depth)
		table_rank(ret, top, report->depth ?: SIZE_MAX);
	if (ret->caveat)
		journal_warn(report->query.analysis->journal, "%s", ret->caveat);
	return NULL;
}
