// SQL over the analysis, through SQLite's virtual tables: nothing is copied. docs/queries.md describes the tables.
#pragma once

#include "views/view.h"

/** Answers query->sql. Its columns are the query's. It is not among `all_views`: --sql chooses it. */
extern const struct view sql_view;

/**
 * Fails unless query->sql is one statement that only reads, and whose tables and columns exist. It needs no
 * snapshot. `compares` tells whether there will be a baseline, which adds columns.
 */
struct error *sql_check(const struct query *query, bool compares);

/** A table or a function, for help. */
struct sql_name {
	const char *name, *columns;
};

typedef VECTOR(struct sql_name) sql_name_vector;

/** Appends the tables and then the functions. New strings go in the pool. */
void sql_list_names(bool compares, struct pool *pool, sql_name_vector *ret);

/** Writes the tables that need no argument to a database in a nameless file, which the caller closes. */
struct error *sql_export(const struct query *query, int *ret);
