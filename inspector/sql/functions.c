#include "sql/functions.h"

static struct analysis *analysis_of(sqlite3_context *context)
{
	return ((struct database *)sqlite3_user_data(context))->query.analysis;
}

static void call_object_at(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct heaps *heaps = analysis_of(context)->heaps;
	uint32_t object = heaps_object_at(heaps, sqlite3_value_int64(arguments[0]));
	if (object != NO_OBJECT)
		sqlite3_result_int64(context, (sqlite3_int64)block_address(&heaps->objects, object));
}

static void give_datum(sqlite3_context *context, const struct field_value *datum)
{
	if (datum->kind == VALUE_TEXT || datum->kind == VALUE_NAME)
		sqlite3_result_text(context, text_string(&datum->text), (int)datum->text.count, SQLITE_TRANSIENT);
	else if (datum->kind == VALUE_REAL)
		sqlite3_result_double(context, datum->real);
	else if (datum->kind != VALUE_NONE)
		sqlite3_result_int64(context, (sqlite3_int64)datum->number);
}

/** NULL, with the error set, if it is no path. SQLite remembers the result for a constant argument. */
static struct field_path *path_of(sqlite3_context *context, sqlite3_value *argument)
{
	struct database *database = sqlite3_user_data(context);
	const char *text = pool_intern(&database->pool, (const char *)sqlite3_value_text(argument) ?: "");
	struct field_path *path = map_get_pointer(&database->paths_by_text, (uintptr_t)text);
	if (path)
		return path;
	path = *vector_push(&database->paths, POOL_NEW(&database->pool, struct field_path));
	struct error *error = field_path_parse(text, &database->pool, path);
	if (error) {
		sqlite3_result_error(context, error_message(error), -1);
		error_destroy(error);
		return NULL;
	}
	map_put_pointer(&database->paths_by_text, (uintptr_t)text, path);
	return path;
}

static void call_field(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct database *database = sqlite3_user_data(context);
	struct field_path *path = sqlite3_get_auxdata(context, 1);
	if (!path)
		sqlite3_set_auxdata(context, 1, path = path_of(context, arguments[1]), NULL);
	if (!path || sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	field_path_read(&database->leaves, path, sqlite3_value_int64(arguments[0]), &database->datum);
	give_datum(context, &database->datum);
}

// field() gives a string as text already, so that text(field(...)) works for a `char *` as for a `void *`.
static void call_text(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	struct database *database = sqlite3_user_data(context);
	if (sqlite3_value_type(arguments[0]) != SQLITE_INTEGER) {
		sqlite3_result_value(context, arguments[0]);
		return;
	}
	string_read(&database->leaves, sqlite3_value_int64(arguments[0]), &database->datum);
	give_datum(context, &database->datum);
}

const struct sql_function sql_functions[] = {
	{.name = "field",
         .parameters = "address, 'a.b'",
         .parameter_count = 2,
         .reads_memory = true,
         .call = call_field},
	{.name = "text", .parameters = "address", .parameter_count = 1, .reads_memory = true, .call = call_text},
	{.name = "object_at", .parameters = "address", .parameter_count = 1, .call = call_object_at},
	{0},
};
