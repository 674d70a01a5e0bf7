// What the user asks about: the snapshots, and which of their objects.
#pragma once

#include "trend/history.h"
#include "views/command.h"

#include <stdatomic.h>

struct query {
	struct analysis *analysis;
	struct analysis *baseline;     // NULL if there is none
	const struct history *history; // of a series of snapshots that ends with this one; or NULL

	const char *type, *root; // patterns; NULL for all
	const char *containing;  // a text that the objects hold; NULL for all
	const char *address;     // as the user wrote it; or NULL
	uint32_t node;           // one more than a node, instead of `address`; or 0
	const char *sql;         // for the view that --sql chooses
	size_t most_rows;        // that will be shown; a view may count the others as omitted. 0 for all
	bool hides_values;
	bool allows_utf8; // a view may draw with it
	bool is_exported; // the answer goes into a file that may be passed on, so heap text is only quoted briefly
	bool is_for_reading; // a long run of like rows may be shortened
	struct command command;
	const atomic_bool *is_stopped; // once it is set, a slow view may leave its answer unfinished; or NULL
};

static inline bool query_has_filter(const struct query *query)
{
	return query->type || query->root || query->containing;
}

/** Sets *ret to a bitmap of the places that the filters select, or to NULL for all. The caller frees it. */
struct error *query_select(const struct query *query, uint64_t **ret);
/** The same, with all that those places retain. */
struct error *query_select_retained(const struct query *query, uint64_t **ret);
/** Sets *ret to what each retainer retains of that; nothing for the garbage and the leaks. The caller frees it. */
struct error *query_root_totals(const struct query *query, struct total **ret);
/** The node that the query is about. It fails without an address or a node. */
struct error *query_node(const struct query *query, uint32_t *ret);
/** The name of one pointer, with its index or key where a runtime knows it. */
const char *query_pointer_name(const struct query *query, uint32_t holder, const struct pointer *pointer);

/** Appends the warnings of both snapshots so far, the baseline's first and marked so. */
void query_warnings(const struct query *query, struct pool *pool, name_vector *ret);
