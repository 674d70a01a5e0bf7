// One page that needs nothing else. All that comes from the target is written as the text of elements, never into
// the script or an attribute. page.js draws the tree from a hidden list, and sorts the tables.
#include "base/numbers.h"
#include "ui/escape.h"
#include "ui/export/frames.h"
#include "views/overview.h"

#include "export_assets.h"

#include <inttypes.h>

// These keep the page under 5 MB. With their markup, frames take at most 3 MB, and a table 0.2 MB more than its
// share.
enum { NAME_BYTES = 400, SENTENCE_BYTES = 2000, MOST_FRAMES = 5000, MOST_LINES = 40 };
enum { TYPES_BYTES = 1000000, MEMORY_BYTES = 100000 };

struct page_contents {
	struct overview overview;
	struct table findings, memory, types;
	struct frames frames;
	name_vector warnings;
};

static void contents_free(struct page_contents *contents)
{
	overview_free(&contents->overview);
	table_free(&contents->findings);
	table_free(&contents->memory);
	table_free(&contents->types);
	frames_free(&contents->frames);
	vector_free(&contents->warnings);
}

/** Appends valid UTF-8 as the text of an element, cut between characters once it has taken `room` bytes. */
static void add_printable(struct text *page, const char *text, size_t room)
{
	size_t end = page->count + room;
	for (; *text && (page->count < end || (*text & 0xc0) == 0x80); text++) {
		const char *entity = *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '&' ? "&amp;" : NULL;
		text_add_part(page, entity ? entity : text, entity ? strlen(entity) : 1);
	}
	text_add(page, *text ? "&hellip;" : "");
}

/** The text between two pieces of markup. */
static void add_element(struct text *page, const char *before, const char *text, size_t room, const char *after)
{
	AUTO_TEXT escaped = {0};
	escape_for_file(&escaped, text ? text : "");
	text_add(page, before);
	add_printable(page, text_string(&escaped), room);
	text_add(page, after);
}

static void add_head(struct text *page, const struct overview *overview)
{
	text_add(page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	               "<meta http-equiv=Content-Security-Policy "
	               "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	               "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
	               "<meta name=generator content=\"heapinspect " HEAPINSPECT_VERSION "\">\n");
	add_element(page, "<title>", overview->title, NAME_BYTES, "</title>\n");
	text_format(page, "<style>\n%s</style>\n", page_css);
	add_element(page, "<h1>", overview->title, NAME_BYTES, "</h1>\n");
}

static void add_omitted(struct text *page, size_t count, const char *what)
{
	if (count)
		text_format(page, "<p class=note>And %s more %s%s.</p>\n", human_count(count).text, what,
		            plural(count));
}

static void add_warnings(struct text *page, const name_vector *warnings)
{
	size_t shown = min_u64(warnings->count, MOST_LINES);
	for (size_t i = 0; i < shown; i++)
		add_element(page, "<p class=warning>", warnings->items[i], SENTENCE_BYTES, "</p>\n");
	add_omitted(page, warnings->count - shown, "warning");
}

static void add_findings(struct text *page, const struct table *findings)
{
	text_add(page, "<h2>Look here first</h2>\n<dl id=findings>\n");
	size_t shown = min_u64(findings->row_count, MOST_LINES);
	for (size_t row = 0; row < shown; row++) {
		uint64_t bytes = table_cell(findings, row, "bytes").number;
		text_format(page, "<dt>%s", bytes == UNKNOWN_NUMBER ? "" : human_size(bytes).text);
		add_element(page, "<dd><p>", table_cell(findings, row, "explanation").text, SENTENCE_BYTES, "</p>");
		add_element(page, "<code>", table_cell(findings, row, "next").text, SENTENCE_BYTES, "</code>\n");
	}
	text_add(page, "</dl>\n");
	if (!shown)
		add_element(page, "<p>", findings->if_empty, SENTENCE_BYTES, "</p>\n");
	add_omitted(page, findings->row_count - shown, "finding");
}

static void add_cell(struct text *page, const struct column *column, struct cell cell)
{
	if (column->kind != COLUMN_TEXT && cell.number != UNKNOWN_NUMBER)
		text_format(page, "<td data-n=%" PRId64 ">", (int64_t)cell.number);
	else
		text_add(page, "<td>");
	add_element(page, "", cell_for_reading(column, cell, &(struct short_text){0}), NAME_BYTES, "");
}

static void add_headings(struct text *page, const struct table *table)
{
	size_t ranking = 0;
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & COLUMN_RANKS)
			ranking = i;
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		text_format(page, "<th%s%s><button>", column->kind == COLUMN_TEXT ? "" : " class=number",
		            i == ranking ? " aria-sort=descending" : "");
		for (const char *at = column->name; *at; at++)
			text_add_part(page, *at == '_' ? " " : at, 1);
		text_add(page, "</button>");
	}
}

static void add_table(struct text *page, const char *id, const struct table *table, size_t room)
{
	text_format(page, "<div class=scroll><table id=%s><thead><tr>", id);
	add_headings(page, table);
	text_add(page, "<tbody>\n");
	size_t row = 0;
	for (size_t end = page->count + room; row < table->row_count && page->count < end; row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(table, row, cells);
		text_add(page, "<tr>");
		for (size_t i = 0; i < table->column_count; i++)
			add_cell(page, &table->columns[i], cells[i]);
		text_add(page, "\n");
	}
	text_add(page, "</table></div>\n");
	add_omitted(page, table->omitted + table->row_count - row, "row");
}

static void add_memory(struct text *page, const struct overview *overview, const struct table *memory)
{
	add_element(page, "<h2>Where the memory is</h2>\n<p>", overview->resident, SENTENCE_BYTES, "</p>\n");
	text_add(page, "<dl id=shares>\n");
	vector_each(share, &overview->shares) {
		unsigned percent = percent_of(share->bytes, overview->totals.resident);
		text_format(page, "<dt>%s<dd><span class=bar><span style=width:%u%%></span></span><b>%u%%</b> ",
		            human_size(share->bytes).text, percent, percent);
		add_element(page, "", share->category, NAME_BYTES, " ");
		add_element(page, "<span class=note>", share->remark, NAME_BYTES, "</span>\n");
	}
	text_add(page, "</dl>\n<details><summary>All categories</summary>\n");
	add_table(page, "memory", memory, MEMORY_BYTES);
	text_add(page, "</details>\n");
}

static void add_filters(struct text *page, const struct query *query)
{
	if (query->type)
		add_element(page, "<p class=filter>Only <code>--type ", query->type, NAME_BYTES, "</code></p>\n");
	if (query->root)
		add_element(page, "<p class=filter>Only <code>--root ", query->root, NAME_BYTES, "</code></p>\n");
	if (query->containing)
		add_element(page, "<p class=filter>Only <code>--containing ", query->containing, NAME_BYTES,
		            "</code></p>\n");
}

static void add_tree(struct text *page, const struct frames *frames)
{
	text_add(page,
	         "<p class=note>Each box keeps the boxes below it alive, and is as wide as all that it retains. "
	         "Click one to zoom in, and one above it to zoom out.</p>\n"
	         "<noscript><p class=warning>The picture needs JavaScript.</p></noscript>\n"
	         "<div id=picture></div>\n<p id=detail aria-live=polite></p>\n<ol id=frames hidden>\n");
	vector_each(frame, &frames->list) {
		AUTO_TEXT name = {0};
		frame_describe(frame, &name);
		text_format(page, "<li data-frame=%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ">", frame->parent,
		            frame->count, frame->shallow, frame->retained);
		add_printable(page, name.items, NAME_BYTES);
		text_add(page, "</li>\n");
	}
	text_add(page, "</ol>\n");
}

static struct error *gather(const struct report *report, struct page_contents *ret)
{
	struct query whole = report->query;
	whole.type = whole.root = whole.containing = NULL;
	TRY(overview_make(whole.analysis, &ret->overview));
	TRY(report_answer(&(struct report){whole, &findings_view}, &ret->findings));
	TRY(report_answer(&(struct report){whole, &memory_view}, &ret->memory));
	TRY(report_answer(&(struct report){report->query, &types_view, report->top}, &ret->types));
	TRY(frames_make(report, MOST_FRAMES, &ret->frames));
	query_warnings(&whole, &ret->overview.pool, &ret->warnings);
	return NULL;
}

static struct error *write_html(const struct report *report, FILE *out)
{
	AUTO(contents_free) struct page_contents contents = {0};
	TRY(gather(report, &contents));
	AUTO_TEXT page = {0};
	add_head(&page, &contents.overview);
	add_warnings(&page, &contents.warnings);
	add_findings(&page, &contents.findings);
	add_memory(&page, &contents.overview, &contents.memory);
	text_add(&page, "<h2>Who owns what</h2>\n");
	add_filters(&page, &report->query);
	add_tree(&page, &contents.frames);
	text_add(&page, "<h2>Types</h2>\n");
	add_filters(&page, &report->query);
	add_table(&page, "types", &contents.types, TYPES_BYTES);
	text_format(&page, "<footer>heapinspect " HEAPINSPECT_VERSION "</footer>\n<script>\n%s</script>\n",
	            page_js);
	fputs(page.items, out);
	return NULL;
}

const struct format html_output = {"html", .is_export = true, .compares = true, .write = write_html};
