// The functions that we add to SQL.
#pragma once

#include "sql/tables.h"

struct sql_function {
	const char *name, *parameters;
	int parameter_count;
	bool reads_memory; // so --no-values refuses it
	void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
};

/** Ends with an empty one. Each finds its `struct database` as SQLite's user data. */
extern const struct sql_function sql_functions[];
