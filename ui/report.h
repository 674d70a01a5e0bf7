// A question to a snapshot, with the order and the limits of its answer.
#pragma once

#include "views/view.h"

struct report {
	struct query query;
	const struct view *view; // NULL: the format's own choice
	size_t top, depth;       // 0: likewise
	const char *sort;        // a column; NULL for the view's own order
};

/** The report's view, cut to its limits. The view's caveat becomes a warning. The caller frees *ret in any case. */
struct error *report_answer(const struct report *report, struct table *ret);
