// The questions that can be asked of a snapshot. Each is answered with a table.
#pragma once

#include "views/query.h"
#include "views/table.h"

enum view_flags {
	VIEW_OBJECTS_ONLY = 1,    // it needs no types or ownership
	VIEW_FILTERS = 2,         // --type and --root apply
	VIEW_ADDRESS = 4,         // --address applies
	VIEW_COMPARES = 8,        // --baseline adds differences
	VIEW_READS_BASELINE = 16, // it looks at the baseline itself
	VIEW_UNRANKED = 32,       // it is no ranking, so text shows all of it
	VIEW_TREE = 64, // --depth applies. It fills in the table's `parents`, and its columns begin as table.h says
	VIEW_NEEDS_SUBJECT = 128, // it needs one of --type, --root and --address, as far as those apply
	VIEW_ORDERED = 256,       // its rows mean nothing in another order, so --sort does not apply
};

struct view {
	const char *name;
	const char *question; // for --help
	unsigned flags;
	const struct column *columns;
	/** Adds the rows, in any order if a column ranks them. */
	struct error *(*answer)(const struct query *query, struct table *table);
	const char *optional_column; // of text, which `answer` adds for some snapshots; or NULL
};

#define VIEW(name) extern const struct view name##_view;
#include "views/views.def"
#undef VIEW

/** Ends with NULL. */
extern const struct view *const all_views[];
const struct view *view_named(const char *name);

/** Whether there is no answer without --type, --root or --address. */
static inline bool view_needs_argument(const struct view *view)
{
	return view->flags & VIEW_NEEDS_SUBJECT || (view->flags & VIEW_ADDRESS && !(view->flags & VIEW_FILTERS));
}

/** The columns that an answer can have, with or without a baseline, and then an empty one. Names go in the pool. */
void view_possible_columns(const struct view *view, bool compares, struct pool *pool,
                           struct column ret[MAX_COLUMNS + 1]);

/** The whole answer, ranked and compared with the baseline. The caller frees *ret, whatever the result. */
struct error *view_answer(const struct view *view, const struct query *query, struct table *ret);
