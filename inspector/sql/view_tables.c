// Each view as a table. One that is about an object or a type takes it as an argument: path(address).
#include "sql/tables.h"

#include <inttypes.h>

enum { USUAL_ROWS = 1000 };

// A number is an address. A text is a type, or for a view that takes none, a variable.
static struct error *answer_about(struct sql_cursor *cursor, sqlite3_value *argument)
{
	const struct view *view = cursor->table->view;
	struct query query = cursor->database->query;
	table_free(&cursor->own_answer);
	if (sqlite3_value_type(argument) == SQLITE_NULL)
		return NULL;
	bool is_number = sqlite3_value_type(argument) == SQLITE_INTEGER;
	if (is_number && !(view->flags & VIEW_ADDRESS))
		return error_new("the table %s takes the name of a type, not an address", view->name);
	AUTO_FREE char *text = is_number ? string_format("0x%" PRIx64, (uint64_t)sqlite3_value_int64(argument))
	                                 : string_copy((const char *)sqlite3_value_text(argument) ?: "");
	*(is_number || !(view->flags & VIEW_FILTERS) ? &query.address : &query.type) = text;
	return view_answer(view, &query, &cursor->own_answer);
}

static struct error *scan_view(struct sql_cursor *cursor, sqlite3_value *argument)
{
	struct sql_table *table = cursor->table;
	cursor->answer = argument ? &cursor->own_answer : &table->answer;
	if (argument)
		TRY(answer_about(cursor, argument));
	else if (!table->answer.column_count)
		TRY(view_answer(table->view, &cursor->database->query, &table->answer));
	if (cursor->answer->caveat)
		journal_warn(cursor->database->query.analysis->journal, "%s", cursor->answer->caveat);
	for (size_t i = 0; i < table->column_count; i++)
		cursor->answer_columns[i] = table_column(cursor->answer, table->columns[i].name);
	cursor->rows = (struct row_set){.end = cursor->answer->row_count};
	return NULL;
}

static struct cell view_cell(struct sql_cursor *cursor, uint32_t row, int column)
{
	struct cell cells[MAX_COLUMNS];
	table_get_row(cursor->answer, row, cells);
	return cursor->answer_columns[column] < 0 ? NO_VALUE : cells[cursor->answer_columns[column]];
}

void add_view_tables(struct database *database, bool compares)
{
	for (const struct view *const *view = all_views; *view; view++) {
		if (*view == &objects_view)
			continue;
		struct column columns[MAX_COLUMNS + 1];
		view_possible_columns(*view, compares, &database->pool, columns);
		database_add_table(database,
		                   (struct sql_table){.name = (*view)->name,
		                                      .view = *view,
		                                      .takes_argument = view_needs_argument(*view),
		                                      .usual_rows = USUAL_ROWS,
		                                      .scan = scan_view,
		                                      .cell = view_cell},
		                   columns);
	}
}
