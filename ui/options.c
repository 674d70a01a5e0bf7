#include "base/files.h"
#include "sql/sql.h"
#include "ui/option_table.h"

#include <getopt.h>

enum { FIRST_CODE = 256, HELP_COLUMN = 24 };

static const struct option_entry *entry_of(int code)
{
	const struct option_entry *entry = option_table + (code >= FIRST_CODE ? code - FIRST_CODE : 0);
	while (code < FIRST_CODE && entry->help && entry->letter != code)
		entry++;
	return entry;
}

static struct error *reject(int code, const char *word)
{
	if (code == ':')
		return error_new("--%s needs %s", entry_of(optopt)->name, entry_of(optopt)->argument);
	if (optopt >= FIRST_CODE)
		return error_new("--%s takes no value", entry_of(optopt)->name);
	return optopt ? error_new("there is no option -%c", optopt) : error_new("there is no option %s", word);
}

/** What is no option is appended to `operands`, but all from the first operand after --run is the command. */
static struct error *read_options(int argc, char **argv, struct options *options, name_vector *operands)
{
	AUTO_TEXT letters = {0};
	text_add(&letters, "-:");
	VECTOR(struct option) names = {0};
	for (const struct option_entry *entry = option_table; entry->help; entry++) {
		if (entry->name)
			vector_push(&names,
			            (struct option){entry->name, entry->argument ? required_argument : no_argument,
			                            NULL, FIRST_CODE + (int)(entry - option_table)});
		if (entry->letter)
			text_format(&letters, "%c%s", entry->letter, entry->argument ? ":" : "");
	}
	vector_push(&names, (struct option){0});
	struct error *error = NULL;
	for (int code; !error && (code = getopt_long(argc, argv, letters.items, names.items, NULL)) != -1;) {
		if (code == 1 && options->is_run) {
			optind--;
			break;
		}
		if (code == 1)
			vector_push(operands, optarg);
		else
			error = code == '?' || code == ':' ? reject(code, argv[optind - 1])
			                                   : entry_of(code)->apply(options, optarg);
	}
	vector_free(&names);
	options->command = options->is_run && optind < argc ? argv + optind : NULL;
	while (!options->is_run && optind < argc)
		vector_push(operands, argv[optind++]);
	return error;
}

static bool is_program_file(const char *path)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	Elf32_Ehdr header; // both word sizes begin alike
	return fd >= 0 && read(fd, &header, sizeof header) == sizeof header &&
	       memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_type != ET_CORE;
}

bool options_choose_report(const struct options *options)
{
	const struct report *report = &options->report;
	const struct query *query = &report->query;
	return report->view || report->top || report->depth || report->sort || query->sql ||
	       query_has_filter(query) || query->address || options->format || options->output ||
	       options->has_count || gate_is_set(&options->gate);
}

static bool asks_about_heap(const struct options *options)
{
	return options_choose_report(options) || options->baselines.count || options->interval ||
	       options->report.query.hides_values || options->settings.ignored_roots.count ||
	       options->hints.list.count || options->hint_files.count || options->plugins.count;
}

static struct error *settle_target(struct options *options, const name_vector *operands)
{
	if (options->is_run && !options->command)
		return error_new("--run needs a command, as in --run -- ./tests");
	if ((options->pid != 0) + options->is_run + (operands->count != 0) != 1)
		return error_new("name one thing to inspect: -p PID, a core file, or --run -- COMMAND");
	if (operands->count > 2)
		return error_new("'%s' is one argument too many: give a core and at most its executable",
		                 operands->items[2]);
	bool is_swapped =
		operands->count == 2 && is_program_file(operands->items[0]) && !is_program_file(operands->items[1]);
	options->core = operands->count ? operands->items[is_swapped] : NULL;
	options->settings.paths.executable = operands->count == 2 ? operands->items[!is_swapped] : NULL;
	if (options->save && options->core)
		return error_new("--save goes with -p or --run; a core is saved already");
	if (options->records && !options->is_run)
		return error_new(
			"--record goes with --run; otherwise start the program with the recorder in LD_PRELOAD");
	if (options->only_saves && (!options->save || asks_about_heap(options)))
		return error_new("--no-report goes with --save, and with no option that asks about the heap");
	if (options->skips_swapped && !options->pid)
		return error_new("--skip-swapped goes with -p");
	if (options->max_pause && !options->pid)
		return error_new("--max-pause goes with -p");
	if (options->awaited_size && !options->pid)
		return error_new("--when-rss goes with -p");
	if (options->interval && (!options->pid || options->baselines.count))
		return error_new("--interval goes with -p, and takes the place of --baseline");
	if (options->has_count && !options->interval)
		return error_new("--count goes with --interval");
	if (options->gate.on_growth && !options->interval && !options->baselines.count)
		return error_new("--fail-on growth needs --baseline or --interval");
	if (options->gate.suppressed.count && !options->gate.on_leaks)
		return error_new("--suppress goes with --fail-on leaks");
	return NULL;
}

static bool has_baseline(const struct options *options)
{
	return options->baselines.count || options->interval;
}

bool options_keep_baseline(const struct options *options)
{
	const struct format *format = options->format;
	bool compares = format && format->is_export ? format->compares : options->report.view != &trend_view;
	return has_baseline(options) && (compares || options->gate.on_growth);
}

bool options_want_history(const struct options *options)
{
	const struct report *report = &options->report;
	return has_baseline(options) &&
	       (report->view == &trend_view || (options->format && options->format->shows_history) ||
	        (report->query.sql && strcasestr(report->query.sql, trend_view.name)));
}

static bool needs_comparison(const struct options *options)
{
	return has_baseline(options) && !options->gate.on_growth;
}

static struct error *check_export(const struct options *options)
{
	const char *name = options->format->name;
	if (needs_comparison(options) && !options->format->compares && !options->format->shows_history)
		return error_new("--format %s shows one snapshot; export each by itself, or use --format html",
		                 name);
	const struct report *report = &options->report;
	if (report->view || report->query.address)
		return error_new("--format %s shows the whole heap, and takes no --view or --address", name);
	if (report->sort || report->query.sql)
		return error_new("--format %s shows the whole heap, and takes no --sort or --sql", name);
	if (needs_comparison(options) && !options->format->compares && query_has_filter(&report->query))
		return error_new(
			"--format %s keeps too little of earlier snapshots to filter them; export each by itself",
			name);
	if (options->format->is_whole && (query_has_filter(&report->query) || report->top || report->depth))
		return error_new("--format %s has every row, and takes no filter, --top or --depth", name);
	return NULL;
}

// A wrong query is refused before the target is paused.
static struct error *settle_sql(struct options *options)
{
	struct report *report = &options->report;
	if (report->view || report->sort || report->depth || query_has_filter(&report->query) ||
	    report->query.address)
		return error_new("--sql takes the place of --view, --sort and the filters; say those in the query");
	report->view = &sql_view;
	struct error *error = sql_check(&report->query, has_baseline(options));
	options->is_query_wrong = error;
	return error;
}

static struct error *check_sort(const struct options *options)
{
	const struct view *view = options->report.view;
	if (view->flags & (VIEW_TREE | VIEW_ORDERED))
		return error_new("--sort does not apply to --view %s, whose rows depend on their order",
		                 view->name);
	AUTO(pool_free) struct pool pool = {0};
	struct column columns[MAX_COLUMNS + 1];
	view_possible_columns(view, has_baseline(options), &pool, columns);
	AUTO_TEXT names = {0};
	for (const struct column *column = columns; column->name; column++) {
		if (equal(column->name, options->report.sort))
			return NULL;
		text_format(&names, "%s%s", names.count ? ", " : "", column->name);
	}
	return error_new("--view %s has no column '%s' to sort by; it has %s", view->name, options->report.sort,
	                 names.items);
}

// An option that would do nothing is refused. Given alone, it chooses a view to which it applies.
static struct error *settle_view(struct options *options)
{
	struct report *report = &options->report;
	bool has_filter = query_has_filter(&report->query), has_address = report->query.address;
	if (!report->view)
		report->view = options->has_count           ? &trend_view
		               : has_address                ? &fields_view
		               : report->depth              ? &tree_view
		               : has_filter || report->sort ? &types_view
		                                            : NULL;
	if (!report->view)
		return NULL;
	const char *name = report->view->name;
	unsigned flags = report->view->flags;
	if (has_filter && !(flags & VIEW_FILTERS))
		return error_new("%s to --view %s",
		                 report->query.containing ? "--containing does not apply"
		                                          : "--type and --root do not apply",
		                 name);
	if (has_address && !(flags & VIEW_ADDRESS))
		return error_new("--address does not apply to --view %s", name);
	if (report->depth && !(flags & VIEW_TREE))
		return error_new("--depth does not apply to --view %s", name);
	if (!has_address && flags & VIEW_ADDRESS && !(flags & VIEW_FILTERS))
		return error_new("--view %s needs --address", name);
	if (flags & VIEW_NEEDS_SUBJECT && has_address == has_filter)
		return error_new("--view %s needs %s--type, --root or --containing", name,
		                 flags & VIEW_ADDRESS ? "either --address, or " : "");
	if (report->view == &trend_view && !has_baseline(options))
		return error_new(
			"--view trend needs several snapshots: give --interval and --count, or --baseline");
	if (needs_comparison(options) && !(flags & (VIEW_COMPARES | VIEW_READS_BASELINE)))
		return error_new("--view %s cannot be compared with a baseline", name);
	return report->sort ? check_sort(options) : NULL;
}

struct error *options_parse(int argc, char **argv, struct options *ret)
{
	name_vector operands = {0};
	ret->settings.hints = &ret->hints;
	struct error *error = read_options(argc, argv, ret, &operands);
	bool is_question = !ret->wants_help && !ret->wants_version;
	if (!error && is_question)
		error = settle_target(ret, &operands);
	vector_free(&operands);
	if (error || !is_question)
		return error;
	if (ret->report.query.containing && ret->report.query.hides_values)
		return error_new(
			"--containing would tell what the heap holds, and so does not go with --no-values");
	TRY(ret->format && ret->format->is_export ? check_export(ret)
	    : ret->report.query.sql               ? settle_sql(ret)
	                                          : settle_view(ret));
	return ret->count == 1 && options_keep_baseline(ret)
	               ? error_new("a comparison needs a --count of at least 2")
	               : NULL;
}

void options_free(struct options *options)
{
	vector_free(&options->settings.paths.debug_dirs);
	vector_free(&options->settings.ignored_roots);
	vector_free(&options->gate.suppressed);
	vector_free(&options->hint_files);
	vector_free(&options->plugins);
	vector_free(&options->baselines);
	text_free(&options->query_text);
	hints_free(&options->hints);
}

void options_write_help(FILE *out)
{
	fputs("Usage: heapinspect [OPTION]... -p PID\n"
	      "       heapinspect [OPTION]... CORE [EXECUTABLE]\n"
	      "       heapinspect [OPTION]... --run -- COMMAND...\n"
	      "Show what is in a program's heap, by type, and who keeps it alive.\n",
	      out);
	for (const struct option_entry *entry = option_table; entry->help; entry++) {
		if (!entry->name) {
			fprintf(out, "\n%s:\n", entry->help);
			continue;
		}
		int width = entry->letter ? fprintf(out, "  -%c, ", entry->letter) : fprintf(out, "  ");
		width += fprintf(out, "--%s %s", entry->name, entry->argument ? entry->argument : "");
		fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", entry->help);
	}
	fputs("\nViews (the default is summary for text, and types for CSV and JSON):\n", out);
	for (const struct view *const *view = all_views; *view; view++)
		fprintf(out, "  %-*s%s\n", HELP_COLUMN - 2, (*view)->name, (*view)->question);
	fputs("\nFormats:", out);
	for (const struct format *const *format = all_formats; *format; format++)
		fprintf(out, " %s", (*format)->name);
	fputs("\n\nExit status: 0 done, 1 could not do it, 2 wrong usage, 3 --fail-on held,\n"
	      "4 the COMMAND of --run failed. `man heapinspect` explains the columns.\n",
	      out);
}

void options_write_tables(const struct options *options, FILE *out)
{
	AUTO(pool_free) struct pool pool = {0};
	sql_name_vector names = {0};
	sql_list_names(has_baseline(options), &pool, &names);
	fputs("The tables and their columns:\n", out);
	vector_each(name, &names)
		fprintf(out, "  %-*s%s\n", HELP_COLUMN - 2, name->name, name->columns);
	vector_free(&names);
}
