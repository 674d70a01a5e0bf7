// The questions that can be asked of a snapshot. Each is answered with a table.
#pragma once

#include "analysis/analysis.h"
#include "views/table.h"

#include <stdatomic.h>

struct query {
	struct analysis *analysis;
	struct analysis *baseline; // NULL if there is none

	const char *type, *root; // patterns; NULL for all
	const char *address;     // as the user wrote it; or NULL
	uint32_t node;           // one more than a node, instead of `address`; or 0
	bool hides_values;
	bool is_for_reading; // a long run of like rows may be shortened
	// How to ask about this snapshot again: what comes before new options ("heapinspect -p 12"), what names the
	// baseline, and what must come last. See query_command().
	const char *command, *command_baseline, *command_tail;
	const atomic_bool *is_stopped; // once it is set, a slow view may leave its answer unfinished; or NULL
};

enum view_flags {
	VIEW_OBJECTS_ONLY = 1,    // it needs no types or ownership
	VIEW_FILTERS = 2,         // --type and --root apply
	VIEW_ADDRESS = 4,         // --address applies
	VIEW_COMPARES = 8,        // --baseline adds differences
	VIEW_READS_BASELINE = 16, // it looks at the baseline itself
	VIEW_UNRANKED = 32,       // it is no ranking, so text shows all of it
};

struct view {
	const char *name;
	const char *question; // for --help
	unsigned flags;
	const struct column *columns;
	/** Adds the rows, in any order if a column ranks them. */
	struct error *(*answer)(const struct query *query, struct table *table);
};

#define VIEW(name) extern const struct view name##_view;
#include "views/views.def"
#undef VIEW

/** Ends with NULL. */
extern const struct view *const all_views[];
const struct view *view_named(const char *name);

/** The whole answer, ranked and compared with the baseline. The caller frees *ret, whatever the result. */
struct error *view_answer(const struct view *view, const struct query *query, struct table *ret);

// For the views themselves.

/** Sets *ret to a bitmap of the places that --type and --root select, or to NULL for all. The caller frees it. */
struct error *query_select(const struct query *query, uint64_t **ret);
/** The same, with all that those places retain. */
struct error *query_select_retained(const struct query *query, uint64_t **ret);
/** Sets *ret to what each holding retains of that; nothing for the garbage and the leaks. The caller frees it. */
struct error *query_root_totals(const struct query *query, struct total **ret);
/** The node that the query is about. */
struct error *query_node(const struct query *query, const char *view, uint32_t *ret);
/** The name of one pointer, with its index or key where a runtime knows it. */
const char *query_pointer_name(const struct query *query, uint32_t holder, const struct pointer *pointer);

/** The command that asks about the same snapshot with other options. They choose `view`, or none if it is NULL. */
const char *query_command(const struct query *query, const struct view *view, const char *options,
                          struct pool *pool);
/** The text in single quotes if a shell needs them. */
const char *shell_quote(struct pool *pool, const char *text);
