#include "sql/functions.h"
#include "sql/sql.h"

/** How many of SQLite's instructions run between two looks at whether the user has stopped the query. */
enum { INSTRUCTIONS_BETWEEN_LOOKS = 1 << 14 };

static int is_stopped(void *context)
{
	const struct database *database = context;
	return *database->query.is_stopped;
}

struct error *database_open(const struct query *query, bool compares, struct database *ret)
{
	ret->query = *query;
	ret->query.is_for_reading = false;
	ret->query.most_rows = 0;
	ret->leaves.typing = query->analysis ? query->analysis->typing : NULL;
	if (sqlite3_open_v2(":memory:", &ret->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
	    SQLITE_OK)
		return error_new("cannot start SQLite: %s; free some memory", sqlite3_errmsg(ret->handle));
	sqlite3_drop_modules(ret->handle, (const char *[]){"json_each", "json_tree", NULL});
	sqlite3_db_config(ret->handle, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, false, NULL);
	sqlite3_db_config(ret->handle, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, false, NULL);
	if (query->is_stopped)
		sqlite3_progress_handler(ret->handle, INSTRUCTIONS_BETWEEN_LOOKS, is_stopped, ret);
	add_heap_tables(ret);
	add_view_tables(ret, compares);
	vector_each(table, &ret->tables)
		virtual_table_register(*table);
	for (const struct sql_function *function = sql_functions; function->name; function++)
		sqlite3_create_function(ret->handle, function->name, function->parameter_count,
		                        SQLITE_UTF8 | SQLITE_DETERMINISTIC, ret, function->call, NULL, NULL);
	return NULL;
}

static void grouping_free(struct grouping *grouping)
{
	free(grouping->first);
	free(grouping->rows);
	map_free(&grouping->keys);
}

void database_free(struct database *database)
{
	sqlite3_close(database->handle);
	vector_each(table, &database->tables)
		table_free(&(*table)->answer);
	vector_free(&database->tables);
	grouping_free(&database->objects_by_type);
	grouping_free(&database->objects_by_root);
	grouping_free(&database->objects_by_owner);
	grouping_free(&database->pointers_by_target);
	free(database->retainer_of_place);
	leaves_free(&database->leaves);
	vector_each(path, &database->paths)
		vector_free(&(*path)->steps);
	vector_free(&database->paths);
	map_free(&database->paths_by_text);
	field_value_free(&database->datum);
	pool_free(&database->pool);
}

void sql_list_names(bool compares, struct pool *pool, sql_name_vector *ret)
{
	AUTO(database_free) struct database database = {0};
	add_heap_tables(&database);
	add_view_tables(&database, compares);
	vector_each(entry, &database.tables) {
		const struct sql_table *table = *entry;
		AUTO_TEXT columns = {0};
		for (size_t i = 0; i < table->column_count; i++)
			text_format(&columns, "%s%s", i ? ", " : "", table->columns[i].name);
		const char *quote = sqlite3_keyword_check(table->name, (int)strlen(table->name)) ? "\"" : "";
		const char *argument = !table->takes_argument              ? ""
		                       : table->view->flags & VIEW_FILTERS ? "('TYPE')"
		                                                           : "(ADDRESS)";
		vector_push(ret, (struct sql_name){
					 .name = pool_format(pool, "%s%s%s%s", quote, table->name, quote, argument),
					 .columns = pool_intern(pool, columns.items)});
	}
	AUTO_TEXT functions = {0};
	for (const struct sql_function *function = sql_functions; function->name; function++)
		text_format(&functions, "%s%s(%s)", functions.count ? ", " : "", function->name,
		            function->parameters);
	vector_push(ret,
	            (struct sql_name){.name = "functions", .columns = pool_intern(pool, text_string(&functions))});
}
