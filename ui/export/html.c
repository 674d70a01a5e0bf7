// One page that needs nothing else. All that comes from the target is written as the text of elements, never into
// the script or an attribute. page.js draws the tree from a hidden list, and sorts the tables.
#include "ui/export/frames.h"
#include "ui/export/html_parts.h"
#include "views/findings/finding.h"
#include "views/overview.h"

#include "export_assets.h"

#include <inttypes.h>

// These keep the page under 5 MB. With their markup, frames take at most 3 MB, and a table 0.2 MB more than its
// share.
enum { MOST_FRAMES = 5000, MOST_LINES = 40 };
enum { TYPES_BYTES = 1000000, MEMORY_BYTES = 100000, TREND_BYTES = 50000, EVIDENCE_BYTES = 10000 };

/** Each of so many findings costs two more passes over the heap, for so many rows of each. */
enum { MOST_EXPLAINED = 5, EVIDENCE_ROWS = 8 };

struct page_contents {
	struct overview overview;
	struct table findings, memory, types, trend;
	struct table holders[MOST_EXPLAINED], blocks[MOST_EXPLAINED]; // of the first findings; some have no rows
	struct frames frames;
	name_vector warnings;
};

static void contents_free(struct page_contents *contents)
{
	overview_free(&contents->overview);
	table_free(&contents->findings);
	table_free(&contents->memory);
	table_free(&contents->types);
	table_free(&contents->trend);
	for (size_t i = 0; i < MOST_EXPLAINED; i++) {
		table_free(&contents->holders[i]);
		table_free(&contents->blocks[i]);
	}
	frames_free(&contents->frames);
	vector_free(&contents->warnings);
}

static void add_head(struct text *page, const struct overview *overview)
{
	text_add(page, "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	               "<meta http-equiv=Content-Security-Policy "
	               "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
	               "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
	               "<meta name=generator content=\"heapinspect " HEAPINSPECT_VERSION "\">\n");
	html_add_element(page, "<title>", overview->title, NAME_BYTES, "</title>\n");
	text_format(page, "<style>\n%s</style>\n", page_css);
	html_add_element(page, "<h1>", overview->title, NAME_BYTES, "</h1>\n");
}

static void add_warnings(struct text *page, const name_vector *warnings)
{
	size_t shown = min_u64(warnings->count, MOST_LINES);
	for (size_t i = 0; i < shown; i++)
		html_add_element(page, "<p class=warning>", warnings->items[i], SENTENCE_BYTES, "</p>\n");
	html_add_omitted(page, warnings->count - shown, "warning");
}

static void add_evidence(struct text *page, const char *title, const char *class, const struct table *table)
{
	if (!table->row_count)
		return;
	text_format(page, "<details><summary>%s</summary>\n", title);
	html_add_table(page, class, table, EVIDENCE_BYTES);
	text_add(page, "</details>\n");
}

static void add_findings(struct text *page, const struct page_contents *contents)
{
	const struct table *findings = &contents->findings;
	text_add(page, "<h2>Look here first</h2>\n<dl id=findings>\n");
	size_t shown = min_u64(findings->row_count, MOST_LINES);
	for (size_t row = 0; row < shown; row++) {
		uint64_t bytes = table_cell(findings, row, "bytes").number;
		text_format(page, "<dt>%s", bytes == UNKNOWN_NUMBER ? "" : human_size(bytes).text);
		html_add_element(page, "<dd><p>", table_cell(findings, row, "explanation").text, SENTENCE_BYTES,
		                 "</p>");
		html_add_element(page, "<code>", table_cell(findings, row, "next").text, SENTENCE_BYTES,
		                 "</code>\n");
		if (row < MOST_EXPLAINED) {
			add_evidence(page, "What holds them", "class=holders", &contents->holders[row]);
			add_evidence(page, "What the blocks look like", "class=contents", &contents->blocks[row]);
		}
	}
	text_add(page, "</dl>\n");
	if (!shown)
		html_add_element(page, "<p>", findings->if_empty, SENTENCE_BYTES, "</p>\n");
	html_add_omitted(page, findings->row_count - shown, "finding");
}

static void add_memory(struct text *page, const struct overview *overview, const struct table *memory)
{
	html_add_element(page, "<h2>Where the memory is</h2>\n<p>", overview->resident, SENTENCE_BYTES, "</p>\n");
	text_add(page, "<dl id=shares>\n");
	vector_each(share, &overview->shares) {
		unsigned percent = percent_of(share->bytes, overview->totals.resident);
		text_format(page, "<dt>%s<dd><span class=bar><span style=width:%u%%></span></span><b>%u%%</b> ",
		            human_size(share->bytes).text, percent, percent);
		html_add_element(page, "", share->category, NAME_BYTES, " ");
		html_add_element(page, "<span class=note>", share->remark, NAME_BYTES, "</span>\n");
	}
	text_add(page, "</dl>\n<details><summary>All categories</summary>\n");
	html_add_table(page, "id=memory", memory, MEMORY_BYTES);
	text_add(page, "</details>\n");
}

static void add_filters(struct text *page, const struct query *query)
{
	if (query->type)
		html_add_element(page, "<p class=filter>Only <code>--type ", query->type, NAME_BYTES,
		                 "</code></p>\n");
	if (query->root)
		html_add_element(page, "<p class=filter>Only <code>--root ", query->root, NAME_BYTES,
		                 "</code></p>\n");
	if (query->containing)
		html_add_element(page, "<p class=filter>Only <code>--containing ", query->containing, NAME_BYTES,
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
		html_add_printable(page, name.items, NAME_BYTES);
		text_add(page, "</li>\n");
	}
	text_add(page, "</ol>\n");
}

// The holders are those of the objects that the finding counts, and the contents are of all that it is about.
static struct error *gather_evidence(struct query query, size_t row, struct page_contents *ret)
{
	const struct finding *finding = finding_at(&ret->findings, row);
	if (!finding->structure || !finding->place)
		return NULL;
	query.baseline = NULL;
	query.root = structure_path(analysis_structures(query.analysis), finding->structure, NULL);
	TRY(report_answer(&(struct report){.query = query, .view = &contents_view, .top = EVIDENCE_ROWS},
	                  &ret->blocks[row]));
	query.type = class_at(&query.analysis->classes, finding->place)->name;
	return report_answer(&(struct report){.query = query, .view = &holders_view, .top = EVIDENCE_ROWS},
	                     &ret->holders[row]);
}

static struct error *gather(const struct report *report, struct page_contents *ret)
{
	struct query whole = report->query;
	whole.type = whole.root = whole.containing = NULL;
	whole.is_exported = true;
	TRY(overview_make(whole.analysis, &ret->overview));
	TRY(report_answer(&(struct report){whole, &findings_view}, &ret->findings));
	TRY(report_answer(&(struct report){whole, &memory_view}, &ret->memory));
	TRY(report_answer(&(struct report){.query = report->query, .view = &types_view, .top = report->top},
	                  &ret->types));
	for (size_t row = 0; row < min_u64(ret->findings.row_count, MOST_EXPLAINED); row++)
		TRY(gather_evidence(whole, row, ret));
	TRY(whole.history ? report_answer(&(struct report){.query = whole, .view = &trend_view}, &ret->trend)
	                  : NULL);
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
	add_findings(&page, &contents);
	if (report->query.history) {
		html_add_element(&page, "<h2>What grows</h2>\n<p class=note>", contents.trend.caption,
		                 SENTENCE_BYTES, "</p>\n");
		html_add_chart(&page, report->query.history, &contents.trend);
		html_add_table(&page, "id=trend", &contents.trend, TREND_BYTES);
	}
	add_memory(&page, &contents.overview, &contents.memory);
	text_add(&page, "<h2>Who owns what</h2>\n");
	add_filters(&page, &report->query);
	add_tree(&page, &contents.frames);
	text_add(&page, "<h2>Types</h2>\n");
	add_filters(&page, &report->query);
	html_add_table(&page, "id=types", &contents.types, TYPES_BYTES);
	text_format(&page, "<footer>heapinspect " HEAPINSPECT_VERSION "</footer>\n<script>\n%s</script>\n",
	            page_js);
	fputs(page.items, out);
	return NULL;
}

const struct format html_output = {
	.name = "html", .is_export = true, .compares = true, .shows_history = true, .write = write_html};
