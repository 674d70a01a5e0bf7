// Writing the page's view to a file, as -o does. The file's extension chooses the format.
#include "ui/browser/actions.h"

#include <errno.h>
#include <sys/stat.h>

/** A report whose format writes through a stream that fails once the user stops it. */
struct export
{
	struct report report; // first, so that the format can find the rest
	const struct format *format;
	struct progress *progress;
	FILE *out;
};

static ssize_t pass_on(void *cookie, const char *bytes, size_t size)
{
	struct export *export = cookie;
	return export->progress->is_stopped ? 0 : (ssize_t)fwrite(bytes, 1, size, export->out);
}

static struct error *write_until_stopped(const struct report *report, FILE *out)
{
	struct export export = *(const struct export *)report;
	export.out = out;
	FILE *stream = fopencookie(&export, "w", (cookie_io_functions_t){.write = pass_on});
	if (!stream)
		return error_new("cannot export: %s; try again", strerror(errno));
	struct error *error = export.format->write(report, stream);
	fclose(stream);
	return error || !export.progress->is_stopped ? error : error_new("the export was stopped");
}

static const struct format *format_of(const char *path)
{
	const char *dot = strrchr(path_base(path), '.');
	const struct format *format = dot ? format_named(dot + 1) : NULL;
	return format ? format : &text_output;
}

static void write_export(struct browser *browser)
{
	const struct page *page = browser_page(browser);
	const char *path = browser->export_path.items;
	struct export export = {
		.report = page_report(page), .format = format_of(path), .progress = &browser->progress};
	bool is_whole = export.format->is_export;
	if (is_whole)
		export.report = browser->session->report;
	progress_begin(&browser->progress, "Exporting");
	struct format stoppable = {.write = write_until_stopped};
	if (!browser_complain(browser, report_write(&export.report, &stoppable, path)))
		browser_say(browser, "Wrote %s: --format %s %s", path, export.format->name,
		            is_whole ? "" : page_options(page));
}

static void replace_if_confirmed(struct browser *browser)
{
	if (equal(browser->prompt.answer.items, "y") || equal(browser->prompt.answer.items, "Y"))
		write_export(browser);
	else
		browser_say(browser, "Nothing was written.");
}

static void accept_path(struct browser *browser)
{
	const char *answer = text_string(&browser->prompt.answer), *home = getenv("HOME");
	struct text *path = &browser->export_path;
	bool is_at_home = home && starts_with(answer, "~/");
	text_truncate(path, 0);
	text_format(path, "%s%s", is_at_home ? home : "", answer + is_at_home);
	if (!*answer ||
	    browser_complain(browser, session_check_output(browser->options, browser->session, path->items)))
		return;
	struct stat status;
	bool exists = stat(path->items, &status) == 0;
	if (equal(answer, "-") || (exists && !S_ISREG(status.st_mode)))
		browser_say(browser, "%s is no regular file; name one.", answer);
	else if (exists)
		prompt_open(browser, (struct prompt){.label = "That file exists. Replace it? (y/n) ",
		                                     .takes_one_key = true,
		                                     .on_accept = replace_if_confirmed});
	else
		write_export(browser);
}

static void add_extensions(struct text *ret)
{
	for (const struct format *const *format = all_formats; *format; format++)
		text_format(ret, "%s.%s", ret->count ? " " : "", *format == &text_output ? "txt" : (*format)->name);
}

void ask_export(struct browser *browser, int unused)
{
	prompt_open(browser,
	            (struct prompt){.label = "Export to: ", .on_accept = accept_path, .add_hint = add_extensions});
}
