// The tables as a database of their own, for other tools. It has the same indexes, but not our functions.
#include "base/files.h"
#include "sql/sql.h"
#include "sql/tables.h"

/**
 * `PRAGMA application_id` and `PRAGMA user_version`. The version rises only if a table or a column changes meaning.
 */
enum { APPLICATION_ID = 0x48454150, FORMAT_VERSION = 1 };

PRINTF(2, 3) static struct error *execute(struct database *database, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *statements = string_vformat(format, arguments);
	va_end(arguments);
	if (sqlite3_exec(database->handle, statements, NULL, NULL, NULL) == SQLITE_OK)
		return NULL;
	return error_new("cannot make the database: %s; set TMPDIR to a directory with room",
	                 sqlite3_errmsg(database->handle));
}

// SQLite opens only files that have a name, but does not mind losing it while it keeps no journal.
static struct error *attach_scratch_file(struct database *database, int *ret)
{
	AUTO_FREE char *path = NULL;
	TRY(file_open_named_scratch(&path, ret));
	char *quoted = sqlite3_mprintf("%Q", path);
	struct error *error =
		execute(database,
	                "ATTACH %s AS export; PRAGMA export.journal_mode = OFF; PRAGMA export.synchronous = OFF;"
	                "PRAGMA export.locking_mode = EXCLUSIVE; PRAGMA export.application_id = %d; PRAGMA "
	                "export.user_version = %d",
	                quoted, APPLICATION_ID, FORMAT_VERSION);
	sqlite3_free(quoted);
	unlink(path);
	return error;
}

// Some views have no answer for some snapshots, as `sites` without the recorder.
static bool has_answer(struct sql_table *table)
{
	struct error *error =
		table->view ? view_answer(table->view, &table->database->query, &table->answer) : NULL;
	if (error)
		error_destroy(error);
	return !error;
}

static struct error *copy_table(struct database *database, struct sql_table *table)
{
	AUTO_TEXT columns = {0};
	virtual_table_declare(table, false, &columns);
	const char *name = table->name;
	TRY(execute(database, "CREATE TABLE export.\"%s\"(%s)", name, columns.items));
	if (has_answer(table))
		TRY(execute(database, "INSERT INTO export.\"%s\" SELECT * FROM main.\"%s\"", name, name));
	for (const struct lookup *lookup = table->lookups; lookup && lookup->column; lookup++)
		TRY(execute(database, "CREATE INDEX export.%s_by_%s ON %s(%s)", name, lookup->column, name,
		            lookup->column));
	return NULL;
}

struct error *sql_export(const struct query *query, int *ret)
{
	*ret = -1;
	TRY(analysis_complete(query->analysis));
	journal_phase(query->analysis->journal, "writing the database");
	AUTO(database_free) struct database database = {0};
	TRY(database_open(query, query->baseline, &database));
	database.query.is_exported = true;
	TRY(attach_scratch_file(&database, ret));
	vector_each(table, &database.tables)
		TRY((*table)->takes_argument ? NULL : copy_table(&database, *table));
	return execute(&database,
	               "PRAGMA analysis_limit = 1000; ANALYZE export"); // for the planner of whoever opens it
}
