#include "ui/ask_again.h"

// A saved snapshot is the better thing to ask again: it will not have changed.
static const char *command_head(const struct options *options, struct pool *pool)
{
	const struct search_paths *paths = &options->settings.paths;
	const char *core = options->save ? options->save : options->core;
	AUTO_TEXT text = {0};
	text_add(&text, "heapinspect");
	if (core)
		text_format(&text, " %s", shell_quote(pool, core));
	else if (options->pid)
		text_format(&text, " -p %d", options->pid);
	if (paths->executable)
		text_format(&text, " %s", shell_quote(pool, paths->executable));
	if (paths->sysroot)
		text_format(&text, " --sysroot %s", shell_quote(pool, paths->sysroot));
	vector_each(directory, &paths->debug_dirs)
		text_format(&text, " --debug-dir %s", shell_quote(pool, *directory));
	vector_each(file, &options->hint_files)
		text_format(&text, " --hints %s", shell_quote(pool, *file));
	vector_each(hint, &options->hints.list) // those of the files have not been read yet
		text_format(&text, " --hint %s", shell_quote(pool, hint->text));
	vector_each(file, &options->plugins)
		text_format(&text, " --walker %s", shell_quote(pool, *file));
	vector_each(pattern, &options->settings.ignored_roots)
		text_format(&text, " --ignore-root %s", shell_quote(pool, *pattern));
	text_add(&text, options->report.query.hides_values ? " --no-values" : "");
	return pool_intern(pool, text.items);
}

static const char *command_baseline(const struct options *options, struct pool *pool)
{
	if (options_baseline(options))
		return pool_format(pool, " --baseline %s", shell_quote(pool, options_baseline(options)));
	return options->interval && !options->save ? pool_format(pool, " --interval %g", options->interval) : "";
}

static const char *command_tail(const struct options *options, struct pool *pool)
{
	AUTO_TEXT text = {0};
	const char *run = options->records ? " --record --run --" : " --run --";
	for (char **word = options->save ? NULL : options->command; word && *word; word++)
		text_format(&text, "%s %s", word == options->command ? run : "", shell_quote(pool, *word));
	return pool_intern(pool, text_string(&text));
}

struct command command_to_ask_again(const struct options *options, struct pool *pool)
{
	return (struct command){.head = command_head(options, pool),
	                        .baseline = command_baseline(options, pool),
	                        .tail = command_tail(options, pool)};
}
