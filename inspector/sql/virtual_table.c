// SQLite's interface for virtual tables, once for all of ours. They are eponymous: they exist without being
// created.
#include "sql/tables.h"

// A plan is the way to find the rows: a scan, or twice the number of a lookup, plus one if it only groups them.
enum { PLAN_SCAN = -1 };

/** Any type whose name has INT in it is an integer to SQLite. */
static const char *const DECLARED_TYPES[] = {
	[COLUMN_TEXT] = "TEXT",       [COLUMN_NUMBER] = "INTEGER",      [COLUMN_COUNT] = "INT_COUNT",
	[COLUMN_BYTES] = "INT_BYTES", [COLUMN_ADDRESS] = "INT_ADDRESS", [COLUMN_MIXED] = "",
};

void virtual_table_declare(const struct sql_table *table, bool marks_kinds, struct text *ret)
{
	for (size_t i = 0; i < table->column_count; i++) {
		const char *type = DECLARED_TYPES[table->columns[i].kind];
		text_format(ret, "%s\"%s\" %s", i ? ", " : "", table->columns[i].name,
		            marks_kinds || !starts_with(type, "INT") ? type : "INTEGER");
	}
}

enum column_kind virtual_table_kind(const char *declared_type)
{
	for (size_t kind = 0; kind < LENGTH(DECLARED_TYPES); kind++)
		if (equal(declared_type, DECLARED_TYPES[kind]))
			return kind;
	return COLUMN_MIXED;
}

static int connect_table(sqlite3 *handle, void *context, int count, const char *const *words, sqlite3_vtab **ret,
                         char **error)
{
	struct sql_table *table = context;
	AUTO_TEXT declaration = {0};
	text_add(&declaration, "CREATE TABLE x(");
	virtual_table_declare(table, true, &declaration);
	text_add(&declaration, table->takes_argument ? ", argument HIDDEN)" : ")");
	*ret = &table->base;
	return sqlite3_declare_vtab(handle, declaration.items);
}

static int disconnect_table(sqlite3_vtab *base)
{
	return SQLITE_OK; // the database owns it
}

static int fail(struct sql_table *table, struct error *error)
{
	sqlite3_free(table->base.zErrMsg);
	table->base.zErrMsg = sqlite3_mprintf("%s", error_message(error));
	error_destroy(error);
	return SQLITE_ERROR;
}

/** The constraint that gives the column one value; or -1. */
static int find_equality(sqlite3_index_info *info, int column, bool must_be_usable)
{
	for (int i = 0; i < info->nConstraint; i++)
		if (info->aConstraint[i].iColumn == column &&
		    info->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
		    (info->aConstraint[i].usable || !must_be_usable) &&
		    equal(sqlite3_vtab_collation(info, i), "BINARY"))
			return i;
	return -1;
}

static void use_constraint(sqlite3_index_info *info, int constraint)
{
	info->aConstraintUsage[constraint] = (struct sqlite3_index_constraint_usage){.argvIndex = 1, .omit = true};
}

static int plan_argument(struct sql_table *table, sqlite3_index_info *info)
{
	int column = (int)table->column_count, constraint = find_equality(info, column, true);
	if (constraint >= 0) {
		use_constraint(info, constraint);
		return SQLITE_OK;
	}
	if (find_equality(info, column, false) >= 0)
		return SQLITE_CONSTRAINT; // another order of the joins may supply it
	return fail(table, error_new("the table %s takes an address or a type in brackets", table->name));
}

static int column_of(const struct sql_table *table, const struct lookup *lookup)
{
	int column = 0;
	while (!equal(table->columns[column].name, lookup->column))
		column++;
	return column;
}

static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
	enum { ONLY_GROUPS = 1 }; // what sqlite3_vtab_distinct() says of GROUP BY
	struct sql_table *table = (struct sql_table *)base;
	int grouped_column =
		info->nOrderBy == 1 && sqlite3_vtab_distinct(info) == ONLY_GROUPS ? info->aOrderBy->iColumn : -1;
	int chosen = -1;
	info->idxNum = PLAN_SCAN;
	info->estimatedCost = table->usual_rows;
	for (int i = 0; table->lookups && table->lookups[i].column; i++) {
		const struct lookup *lookup = &table->lookups[i];
		int column = column_of(table, lookup), constraint = find_equality(info, column, true);
		if (constraint >= 0 && lookup->usual_rows < info->estimatedCost) {
			chosen = constraint;
			info->idxNum = 2 * i;
			info->estimatedCost = lookup->usual_rows;
		} else if (chosen < 0 && lookup->all_in_groups && column == grouped_column) {
			info->idxNum = 2 * i + 1;
		}
	}
	if (chosen >= 0)
		use_constraint(info, chosen);
	info->orderByConsumed = chosen < 0 && info->idxNum != PLAN_SCAN;
	info->estimatedRows = (sqlite3_int64)info->estimatedCost;
	return table->takes_argument ? plan_argument(table, info) : SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **ret)
{
	struct sql_cursor *cursor = NEW(struct sql_cursor);
	cursor->table = (struct sql_table *)base;
	cursor->database = cursor->table->database;
	*ret = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	table_free(&((struct sql_cursor *)base)->own_answer);
	free(base);
	return SQLITE_OK;
}

static int find_rows(sqlite3_vtab_cursor *base, int plan, const char *unused, int count, sqlite3_value **values)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;
	if (plan == PLAN_SCAN) {
		struct error *error = cursor->table->scan(cursor, count ? values[0] : NULL);
		return error ? fail(cursor->table, error) : SQLITE_OK;
	}
	const struct lookup *lookup = &cursor->table->lookups[plan / 2];
	cursor->rows =
		plan % 2 ? lookup->all_in_groups(cursor->database) : lookup->find(cursor->database, values[0]);
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	((struct sql_cursor *)base)->rows.first++;
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	const struct row_set *rows = &((struct sql_cursor *)base)->rows;
	return rows->first >= rows->end;
}

static uint32_t current_row(const struct sql_cursor *cursor)
{
	return cursor->rows.list ? cursor->rows.list[cursor->rows.first] : cursor->rows.first;
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	struct sql_cursor *cursor = (struct sql_cursor *)base;
	if ((size_t)column >= cursor->table->column_count)
		return SQLITE_OK;
	struct cell cell = cursor->table->cell(cursor, current_row(cursor), column);
	if (cell.text) // an answer for one argument is gone with the next
		sqlite3_result_text(context, cell.text, -1,
		                    cursor->table->takes_argument ? SQLITE_TRANSIENT : SQLITE_STATIC);
	else if (cell.number != UNKNOWN_NUMBER && cursor->table->columns[column].kind != COLUMN_TEXT)
		sqlite3_result_int64(context, (sqlite3_int64)cell.number);
	return SQLITE_OK;
}

static int give_row_number(sqlite3_vtab_cursor *base, sqlite3_int64 *ret)
{
	*ret = current_row((struct sql_cursor *)base);
	return SQLITE_OK;
}

void virtual_table_register(struct sql_table *table)
{
	static const sqlite3_module module = {
		.xConnect = connect_table,
		.xBestIndex = choose_plan,
		.xDisconnect = disconnect_table,
		.xOpen = open_cursor,
		.xClose = close_cursor,
		.xFilter = find_rows,
		.xNext = next_row,
		.xEof = is_at_end,
		.xColumn = give_cell,
		.xRowid = give_row_number,
	};
	sqlite3_create_module(table->database->handle, table->name, &module, table);
}

struct sql_table *database_add_table(struct database *database, struct sql_table model,
                                     const struct column *columns)
{
	struct sql_table *table = pool_copy(&database->pool, &model, sizeof model);
	table->database = database;
	for (; columns->name; columns++)
		table->columns[table->column_count++] = *columns;
	vector_push(&database->tables, table);
	return table;
}
