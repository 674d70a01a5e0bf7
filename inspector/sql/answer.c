// Runs the user's statement, and turns its result into a table. A row's item is the first object whose address is
// in it, or NO_OBJECT.
#include "sql/functions.h"
#include "sql/sql.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>

struct statement {
	struct database database;
	sqlite3_stmt *handle;
	const char *refused_function; // one that --no-values kept the statement from calling
};

static void statement_free(struct statement *statement)
{
	sqlite3_finalize(statement->handle);
	database_free(&statement->database);
}

// Using a virtual table for the first time looks to the authoriser like an update of the schema. A statement that
// really writes is caught by sqlite3_stmt_readonly().
static int authorise(void *context, int action, const char *first, const char *second, const char *schema,
                     const char *trigger)
{
	struct statement *statement = context;
	for (const struct sql_function *function = sql_functions; action == SQLITE_FUNCTION && function->name;
	     function++) {
		if (function->reads_memory && statement->database.query.hides_values &&
		    equal(function->name, second)) {
			statement->refused_function = function->name;
			return SQLITE_DENY;
		}
	}
	bool only_reads = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
	                  action == SQLITE_RECURSIVE || (action == SQLITE_UPDATE && equal(first, "sqlite_master"));
	return only_reads ? SQLITE_OK : SQLITE_DENY;
}

static struct error *prepare(const struct query *query, bool compares, struct statement *ret)
{
	TRY(database_open(query, compares, &ret->database));
	sqlite3 *handle = ret->database.handle;
	sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_limit(handle, SQLITE_LIMIT_WORKER_THREADS, omp_get_max_threads() - 1); // for sorting
	sqlite3_exec(handle, "PRAGMA cache_size = -65536", NULL, NULL, NULL); // KiB that a sort keeps in memory
	sqlite3_set_authorizer(handle, authorise, ret);
	const char *rest = NULL;
	int result = sqlite3_prepare_v2(handle, query->sql, -1, &ret->handle, &rest);
	if (ret->refused_function)
		return error_new("%s() reads the target's memory, which --no-values forbids; leave one of them out",
		                 ret->refused_function);
	if (result == SQLITE_AUTH || (ret->handle && !sqlite3_stmt_readonly(ret->handle)))
		return error_new("a query can only read, with SELECT; --format sqlite writes a database that you "
		                 "can change");
	if (result != SQLITE_OK)
		return error_new("the query is wrong: %s", sqlite3_errmsg(handle));
	if (!ret->handle)
		return error_new("the query is empty");
	sqlite3_stmt *second = NULL;
	bool has_more = sqlite3_prepare_v2(handle, rest, -1, &second, NULL) != SQLITE_OK || second;
	sqlite3_finalize(second);
	if (has_more)
		return error_new("the query goes on after its semicolon; give one statement at a time");
	if (sqlite3_column_count(ret->handle) > MAX_COLUMNS)
		return error_new("the query has %d columns; choose at most %d", sqlite3_column_count(ret->handle),
		                 MAX_COLUMNS);
	return NULL;
}

struct error *sql_check(const struct query *query, bool compares)
{
	AUTO(statement_free) struct statement statement = {0};
	return prepare(query, compares, &statement);
}

// An expression has no declared type, but `sum(retained_bytes)` is a size, and `min(o.address)` an address.
static enum column_kind kind_by_name(const char *name)
{
	if (starts_with(name, "count"))
		return COLUMN_COUNT;
	static const char *const keeping_unit[] = {"sum(", "min(", "max("};
	AUTO_FREE char *inner = NULL;
	for (size_t i = 0; i < LENGTH(keeping_unit); i++)
		if (strncasecmp(name, keeping_unit[i], strlen(keeping_unit[i])) == 0 && ends_with(name, ")"))
			inner = string_format("%.*s", (int)(strlen(name) - strlen("sum()")),
			                      name + strlen(keeping_unit[i]));
	const char *bare = inner ?: name;
	if (strpbrk(bare, " ()*/+-"))
		return COLUMN_MIXED;
	if (ends_with(bare, "address"))
		return COLUMN_ADDRESS;
	return ends_with(bare, "bytes") || ends_with(bare, "size") ? COLUMN_BYTES : COLUMN_MIXED;
}

// A JSON object cannot have two members of one name.
static void add_columns(sqlite3_stmt *statement, struct table *table)
{
	for (int i = 0; i < sqlite3_column_count(statement); i++) {
		const char *name = sqlite3_column_name(statement, i) ?: "",
			   *declared = sqlite3_column_decltype(statement, i);
		enum column_kind kind = declared ? virtual_table_kind(declared) : kind_by_name(name);
		name = table_column(table, name) < 0 ? pool_intern(&table->pool, name)
		                                     : pool_format(&table->pool, "%s:%d", name, i + 1);
		table->columns[table->column_count++] =
			(struct column){.name = name, .kind = kind == COLUMN_TEXT ? COLUMN_MIXED : kind};
	}
}

static struct cell read_cell(sqlite3_stmt *statement, int column, struct pool *pool)
{
	int type = sqlite3_column_type(statement, column);
	if (type == SQLITE_NULL)
		return NO_VALUE;
	if (type == SQLITE_INTEGER && sqlite3_column_int64(statement, column) >= 0)
		return NUMBER(sqlite3_column_int64(statement, column));
	if (type == SQLITE_BLOB) {
		AUTO_TEXT digits = {0};
		const uint8_t *bytes = sqlite3_column_blob(statement, column);
		for (int i = 0; i < sqlite3_column_bytes(statement, column); i++)
			text_format(&digits, "%02x", bytes[i]);
		return TEXT(pool_intern(pool, text_string(&digits)));
	}
	bool is_number = type != SQLITE_TEXT && isfinite(sqlite3_column_double(statement, column));
	const char *text = pool_intern(pool, (const char *)sqlite3_column_text(statement, column) ?: "");
	return is_number ? SPELT_NUMBER(text) : TEXT(text);
}

static void add_row(const struct heaps *heaps, sqlite3_stmt *statement, struct table *table)
{
	struct cell cells[MAX_COLUMNS];
	uint32_t item = NO_OBJECT;
	for (size_t i = 0; i < table->column_count; i++) {
		cells[i] = read_cell(statement, (int)i, &table->pool);
		if (item == NO_OBJECT && !cells[i].text && !column_is_amount(&table->columns[i]))
			item = heaps_object_at(heaps, cells[i].number);
	}
	table_add_row(table, item, cells);
}

// What only its cells can tell about a column of expressions: whether it holds texts or numbers.
static void settle_kinds(struct table *table)
{
	for (size_t i = 0; i < table->column_count; i++) {
		bool has_text = false, has_number = false;
		for (size_t row = 0; row < table->row_count; row++) {
			struct cell cell = table->cells.items[row * table->column_count + i];
			has_number |= cell.number != UNKNOWN_NUMBER;
			has_text |= cell.number == UNKNOWN_NUMBER && cell.text;
		}
		if (has_text && !has_number)
			table->columns[i].kind = COLUMN_TEXT;
		else if (!has_text && table->columns[i].kind == COLUMN_MIXED)
			table->columns[i].kind = COLUMN_NUMBER;
	}
}

static struct error *answer(const struct query *query, struct table *table)
{
	AUTO(statement_free) struct statement statement = {0};
	TRY(prepare(query, query->baseline, &statement));
	add_columns(statement.handle, table);
	table->if_empty = "The query gives no rows.";
	int result;
	while ((result = sqlite3_step(statement.handle)) == SQLITE_ROW) {
		if (query->most_rows && table->row_count >= query->most_rows)
			table->omitted++;
		else
			add_row(query->analysis->heaps, statement.handle, table);
	}
	if (result != SQLITE_DONE)
		return error_new("the query failed: %s", sqlite3_errmsg(statement.database.handle));
	settle_kinds(table);
	vector_each(path, &statement.database.paths)
		if ((*path)->was_tried && !(*path)->was_found)
			table->caveat = pool_format(&table->pool,
			                            "field() found '%s' in no object; --view fields --address ADDR "
			                            "shows an object's fields",
			                            (*path)->text);
	return NULL;
}

const struct view sql_view = {.name = "sql",
                              .question = "what does the query give?",
                              .flags = VIEW_READS_BASELINE,
                              .columns = (const struct column[]){{0}},
                              .answer = answer};
