// What the files of this folder share. Each table gives numbered rows, and the cell of a row in a column.
#pragma once

#include "fields/field_paths.h"
#include "views/view.h"

#include <sqlite3.h>

/** Rows, sorted by a small number that each has. Zeroed, it has not been made yet. */
struct grouping {
	uint32_t *first; // by key: where its rows begin, and so where those of the key before end
	uint32_t *rows;
	uint32_t key_count;
	struct map keys; // where keys stand for names: a hash of the name -> one more than the key
};

/** A choice of rows: those from `first` up to `end`, or if there is a list, those at these places in it. */
struct row_set {
	const uint32_t *list;
	uint32_t first, end;
};

struct database;

struct sql_cursor {
	sqlite3_vtab_cursor base;
	struct database *database;
	struct sql_table *table;
	struct row_set rows; // the first is the current one

	uint32_t holder;            // in `pointers`: the last one, which is likely the next too
	const struct table *answer; // in the table of a view
	struct table own_answer;
	int answer_columns[MAX_COLUMNS]; // where the answer has each of the table's columns; or -1
};

/** An index: it finds the rows that have a value in one column. */
struct lookup {
	const char *column;
	double usual_rows;
	struct row_set (*find)(struct database *database, sqlite3_value *value);
	/** All rows, those of one value together, for GROUP BY. May be NULL. */
	struct row_set (*all_in_groups)(struct database *database);
};

struct sql_table {
	sqlite3_vtab base;
	struct database *database;
	const char *name;
	struct column columns[MAX_COLUMNS];
	size_t column_count;
	bool takes_argument; // it is called like a function: path(address), holders('Session')
	double usual_rows;
	const struct lookup *lookups; // ends with an empty one; may be NULL

	/** Sets cursor->rows to all rows. `argument` is NULL unless the table takes one. */
	struct error *(*scan)(struct sql_cursor *cursor, sqlite3_value *argument);
	struct cell (*cell)(struct sql_cursor *cursor, uint32_t row, int column);

	const struct view *view;
	struct table answer; // of a view that takes no argument; without columns until it is needed
};

struct database {
	sqlite3 *handle;
	struct query query; // its analysis is complete, unless statements are only prepared
	VECTOR(struct sql_table *) tables;

	// Made on first use.
	struct grouping objects_by_type, objects_by_root, objects_by_owner, pointers_by_target;
	uint32_t *retainer_of_place;

	// For the functions that read memory.
	struct leaves leaves;
	VECTOR(struct field_path *) paths;
	struct map paths_by_text;
	struct field_value datum;

	struct pool pool;
};

/** heap_tables.c: `objects` and `pointers`. */
void add_heap_tables(struct database *database);
/** view_tables.c: the other views. With `compares`, they have the columns that a baseline adds. */
void add_view_tables(struct database *database, bool compares);
/** For those two: copies the model, and gives it the columns, which end with an empty one. */
struct sql_table *database_add_table(struct database *database, struct sql_table model,
                                     const struct column *columns);

/** virtual_table.c: lets SQLite read the table. */
void virtual_table_register(struct sql_table *table);
/** Appends `"address" INTEGER, "type" TEXT`. With `marks_kinds`, the types tell addresses and sizes from counts. */
void virtual_table_declare(const struct sql_table *table, bool marks_kinds, struct text *ret);
/** The kind of a column of a result that comes straight from a table; COLUMN_MIXED for any other. */
enum column_kind virtual_table_kind(const char *declared_type);

/** database.c: *ret begins zeroed, and the caller frees it whatever the result. It must not move. */
struct error *database_open(const struct query *query, bool compares, struct database *ret);
void database_free(struct database *database);
