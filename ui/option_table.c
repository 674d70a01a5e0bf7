#include "ui/option_table.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>

enum { MAX_JOBS = 256, LONGEST_QUERY = 1 << 20 };

static struct error *parse_positive(const char *option, const char *text, uint64_t most, uint64_t *ret)
{
	char *end;
	errno = 0;
	*ret = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno || !*ret || *ret > most)
		return error_new("%s takes a whole number from 1 to %s, not '%s'", option, human_count(most).text,
		                 text);
	return NULL;
}

static struct error *parse_size(const char *text, uint64_t *ret)
{
	static const char units[] = "KMGT";
	char *end;
	double size = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	if (unit) {
		size = ldexp(size, 10 * (int)(unit - units + 1));
		end += end[1] == 'i' ? 2 : 1;
	}
	if (!isdigit((unsigned char)*text) || (*end && !equal(end, "B")) || size >= 0x1p63)
		return error_new("'%s' is no size; write one as 4096, 64K or 1.5M", text);
	*ret = (uint64_t)size;
	return NULL;
}

#define NUMBER_OPTION(function, option, most, field)                                                               \
	static struct error *function(struct options *options, const char *argument)                               \
	{                                                                                                          \
		uint64_t value;                                                                                    \
		TRY(parse_positive(option, argument, most, &value));                                               \
		options->field = (__typeof__(options->field))value;                                                \
		return NULL;                                                                                       \
	}

#define SIMPLE_OPTION(function, statement)                                                                         \
	static struct error *function(struct options *options, const char *argument)                               \
	{                                                                                                          \
		statement;                                                                                         \
		return NULL;                                                                                       \
	}

NUMBER_OPTION(set_pid, "-p", INT_MAX, pid)
NUMBER_OPTION(set_top, "--top", INT_MAX, report.top)
NUMBER_OPTION(set_depth, "--depth", INT_MAX, report.depth)
NUMBER_OPTION(set_jobs, "--jobs", MAX_JOBS, jobs)

SIMPLE_OPTION(set_run, options->is_run = true)
SIMPLE_OPTION(set_record, options->records = true)
SIMPLE_OPTION(set_no_report, options->only_saves = true)
SIMPLE_OPTION(set_skip_swapped, options->skips_swapped = true)
SIMPLE_OPTION(add_plugin, vector_push(&options->plugins, argument))
SIMPLE_OPTION(set_save, options->save = argument)
SIMPLE_OPTION(set_csv, options->format = &csv_output)
SIMPLE_OPTION(set_json, options->format = &json_output)
SIMPLE_OPTION(set_output, options->output = argument)
SIMPLE_OPTION(set_type, options->report.query.type = argument)
SIMPLE_OPTION(set_root, options->report.query.root = argument)
SIMPLE_OPTION(set_address, options->report.query.address = argument)
SIMPLE_OPTION(set_sort, options->report.sort = argument)
SIMPLE_OPTION(set_no_values, options->report.query.hides_values = options->settings.hides_values = true)
SIMPLE_OPTION(add_baseline, vector_push(&options->baselines, argument))
SIMPLE_OPTION(set_sysroot, options->settings.paths.sysroot = argument)
SIMPLE_OPTION(add_debug_dir, vector_push(&options->settings.paths.debug_dirs, argument))
SIMPLE_OPTION(add_ignored_root, vector_push(&options->settings.ignored_roots, argument))
SIMPLE_OPTION(add_suppressed, vector_push(&options->gate.suppressed, argument))
SIMPLE_OPTION(add_hint, TRY(hints_add(&options->hints, argument)))
SIMPLE_OPTION(add_hints_file, vector_push(&options->hint_files, argument))
SIMPLE_OPTION(set_quiet, options->is_quiet = true)
SIMPLE_OPTION(set_timings, options->wants_timings = true)
SIMPLE_OPTION(set_help, options->wants_help = true)
SIMPLE_OPTION(set_version, options->wants_version = true)

static struct error *set_containing(struct options *options, const char *argument)
{
	options->report.query.containing = argument;
	return *argument ? NULL : error_new("--containing takes a text that is not empty");
}

static struct error *set_view(struct options *options, const char *argument)
{
	options->report.view = view_named(argument);
	return options->report.view ? NULL : error_new("there is no view '%s'", argument);
}

static struct error *set_format(struct options *options, const char *argument)
{
	options->format = format_named(argument);
	return options->format ? NULL : error_new("there is no format '%s'", argument);
}

static struct error *set_interval(struct options *options, const char *argument)
{
	char *end;
	options->interval = strtod(argument, &end);
	if (*end || !(options->interval > 0 && options->interval < INT_MAX))
		return error_new("--interval takes a number of seconds, not '%s'", argument);
	return NULL;
}

static struct error *set_max_pause(struct options *options, const char *argument)
{
	char *end;
	options->max_pause = strtod(argument, &end) / 1e3;
	if (*end || !(options->max_pause > 0 && options->max_pause < INT_MAX))
		return error_new("--max-pause takes a number of milliseconds, not '%s'", argument);
	return NULL;
}

static struct error *set_count(struct options *options, const char *argument)
{
	uint64_t count = 0;
	TRY(equal(argument, "0") ? NULL : parse_positive("--count, if it is not 0,", argument, INT_MAX, &count));
	options->has_count = true;
	options->count = count;
	return NULL;
}

static struct error *set_awaited_size(struct options *options, const char *argument)
{
	TRY(parse_size(argument, &options->awaited_size));
	return options->awaited_size ? NULL : error_new("--when-rss takes a size above 0");
}

static struct error *read_query(const char *path, struct text *ret)
{
	FILE *file = fopen(path, "re");
	if (!file)
		return error_new("cannot read the query in %s: %s", path, strerror(errno));
	AUTO_FREE char *bytes = allocate(LONGEST_QUERY + 1, 1);
	size_t size = fread(bytes, 1, LONGEST_QUERY + 1, file);
	int cause = ferror(file) ? errno : 0;
	fclose(file);
	if (cause)
		return error_new("cannot read the query in %s: %s", path, strerror(cause));
	if (size > LONGEST_QUERY)
		return error_new("%s is over %s, which is too long for a query", path,
		                 human_size(LONGEST_QUERY).text);
	if (memchr(bytes, 0, size))
		return error_new("%s has zero bytes, as UTF-16 does; save it as UTF-8", path);
	text_truncate(ret, 0);
	text_add_part(ret, bytes, size); // SQLite itself passes over a byte order mark
	return NULL;
}

static struct error *set_sql(struct options *options, const char *argument)
{
	options->query_file = *argument == '@' ? argument + 1 : NULL;
	TRY(options->query_file ? read_query(options->query_file, &options->query_text) : NULL);
	options->report.query.sql = options->query_file ? text_string(&options->query_text) : argument;
	return NULL;
}

static struct error *add_conditions(struct options *options, const char *argument)
{
	struct gate *gate = &options->gate;
	AUTO_FREE char *list = string_copy(argument);
	for (char *rest = list; rest;) {
		char *size = strsep(&rest, ","), *name = strsep(&size, "=");
		if (equal(name, "leaks")) {
			gate->on_leaks = true;
			TRY(size ? parse_size(size, &gate->allowed_leaks) : NULL);
		} else if (equal(name, "growth") && size) {
			gate->on_growth = true;
			TRY(parse_size(size, &gate->allowed_growth));
		} else if (equal(name, "problems") && !size) {
			gate->on_problems = true;
		} else {
			return error_new("--fail-on takes leaks[=SIZE], problems and growth=SIZE, not '%s'",
			                 argument);
		}
	}
	return NULL;
}

const struct option_entry option_table[] = {
	{.help = "What to inspect"},
	{"pid", 'p', "PID", "a running process; it is paused only while its memory is copied", set_pid},
	{"run", 0, NULL, "start COMMAND, and inspect it as it exits or crashes", set_run},
	{"record", 0, NULL, "with --run: note where each block is allocated, for --view sites", set_record},
	{"save", 0, "FILE", "with -p or --run: keep the snapshot as a core", set_save},
	{"no-report", 0, NULL, "with --save: do nothing else", set_no_report},
	{"count", 0, "N", "with --interval: take N snapshots, or with 0 until Ctrl-C", set_count},
	{"when-rss", 0, "SIZE", "with -p: first wait until it has that much resident", set_awaited_size},
	{"max-pause", 0, "MS", "with -p: copy it while it runs, and stop it only briefly", set_max_pause},
	{"skip-swapped", 0, NULL, "with -p: leave swapped pages where they are", set_skip_swapped},
	{"baseline", 0, "CORE", "compare with an earlier snapshot; several give a trend", add_baseline},
	{"interval", 0, "SECONDS", "with -p: compare two snapshots that far apart", set_interval},

	{.help = "What to show"},
	{"view", 0, "NAME", "one of the views below", set_view},
	{"type", 0, "REGEX", "only objects whose type matches", set_type},
	{"root", 0, "REGEX", "only what those roots retain", set_root},
	{"containing", 0, "TEXT", "only objects whose bytes hold TEXT", set_containing},
	{"address", 0, "ADDR", "the object that holds ADDR, or that a global points to", set_address},
	{"sql", 0, "QUERY", "answer one SQLite query; @FILE reads it from a file", set_sql},
	{"sort", 0, "COLUMN", "order the rows by that column, numbers largest first", set_sort},
	{"top", 0, "N", "only the first N rows (text: 25)", set_top},
	{"depth", 0, "N", "only N levels of the tree (text: 6)", set_depth},
	{"ignore-root", 0, "REGEX", "decide ownership as if those roots held nothing", add_ignored_root},
	{"no-values", 0, NULL, "keep the target's strings and values out of the output", set_no_values},

	{.help = "How to show it"},
	{"format", 0, "NAME", "one of the formats below", set_format},
	{"csv", 0, NULL, "short for --format csv", set_csv},
	{"json", 0, NULL, "short for --format json", set_json},
	{"output", 'o', "FILE", "write there, not to stdout", set_output},

	{.help = "Types and files"},
	{"hint", 0, "TEXT", "a hidden type: 'struct job.arg = struct request *'", add_hint},
	{"hints", 0, "FILE", "hints, one a line", add_hints_file},
	{"sysroot", 0, "DIR", "where the target's binaries are", set_sysroot},
	{"debug-dir", 0, "DIR", "where its debug files are", add_debug_dir},
	{"walker", 0, "FILE", "load a plug-in that knows another allocator", add_plugin},

	{.help = "In test suites"},
	{"fail-on", 0, "LIST", "exit 3 on leaks[=SIZE], problems or growth=SIZE", add_conditions},
	{"suppress", 0, "REGEX", "leaks of those types do not count for --fail-on", add_suppressed},

	{.help = "Other options"},
	{"jobs", 'j', "N", "use N threads", set_jobs},
	{"quiet", 'q', NULL, "no progress and no warnings", set_quiet},
	{"timings", 0, NULL, "list the phases and the target's pause on stderr", set_timings},
	{"help", 'h', NULL, "show this", set_help},
	{"version", 0, NULL, "show the version", set_version},
	{0},
};
