// The summary as one screen of text: what is resident, what to look at first, and the largest roots and types.
#include "ui/text_summary.h"

#include "ui/escape.h"
#include "views/overview.h"

enum { DEFAULT_TOP = 3, BAR_CELLS = 20, AMOUNT_WIDTH = 11, MARGIN = AMOUNT_WIDTH + 2 };

static void put_escaped(FILE *out, const char *text)
{
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, text ? text : "", locale_is_utf8());
	fputs(text_string(&escaped), out);
}

// Both ends of a long name tell more than its middle.
static void put_shortened(FILE *out, const char *text, size_t length, size_t width)
{
	if (length <= width) {
		fwrite(text, 1, length, out);
		return;
	}
	size_t head = utf8_start(text, width / 3), tail = utf8_start(text, length - (width - head - strlen("...")));
	fprintf(out, "%.*s...%.*s", (int)head, text, (int)(length - tail), text + tail);
}

/** The cursor is at the margin. */
static void put_wrapped(FILE *out, const char *sentence)
{
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, sentence, locale_is_utf8());
	size_t width = SCREEN_WIDTH - MARGIN, used = 0;
	for (const char *word = text_string(&escaped); *word; word += strspn(word, " ")) {
		size_t length = strcspn(word, " ");
		if (used && used + 1 + length > width) {
			fprintf(out, "\n%*s", MARGIN, "");
			used = 0;
		}
		used += used ? fprintf(out, " ") : 0;
		put_shortened(out, word, length, width);
		used += length;
		word += length;
	}
	putc('\n', out);
}

// A command stays on one line, to be copied.
static void put_finding(FILE *out, const struct table *findings, size_t row, bool with_command)
{
	uint64_t bytes = table_cell(findings, row, "bytes").number;
	fprintf(out, "%*s  ", AMOUNT_WIDTH, bytes == UNKNOWN_NUMBER ? "note:" : human_size(bytes).text);
	put_wrapped(out, table_cell(findings, row, "explanation").text);
	if (with_command) {
		fprintf(out, "%*s$ ", MARGIN, "");
		put_escaped(out, table_cell(findings, row, "next").text);
		putc('\n', out);
	}
}

void write_text_findings(const struct table *findings, FILE *out)
{
	for (size_t row = 0; row < findings->row_count; row++)
		put_finding(out, findings, row, true);
}

static void put_memory(FILE *out, const struct overview *overview)
{
	fprintf(out, "\n%s\n", overview->resident);
	vector_each(share, &overview->shares) {
		unsigned percent = percent_of(share->bytes, overview->totals.resident),
			 cells = (percent * BAR_CELLS + 50) / 100;
		fprintf(out, "%11s %3u%% ", human_size(share->bytes).text, percent);
		for (unsigned i = 0; i < BAR_CELLS; i++)
			putc(i < cells ? '#' : '.', out);
		fprintf(out, " %s%s%s\n", share->category, *share->remark ? ": " : "", share->remark);
	}
}

// An estimate of what is resident cannot be compared with a measurement.
static void put_change(FILE *out, const struct query *query, const struct totals *now)
{
	static const struct column change = {.name = "", .kind = COLUMN_BYTES, .flags = COLUMN_DELTA};
	struct totals before = *analysis_totals(query->baseline);
	struct short_text buffer;
	fprintf(out, "Since the baseline: %s in live objects",
	        cell_for_reading(&change, NUMBER(totals_live_bytes(now) - totals_live_bytes(&before)), &buffer));
	if (query->analysis->snapshot->residency.known == query->baseline->snapshot->residency.known)
		fprintf(out, ", %s resident",
		        cell_for_reading(&change, NUMBER(now->resident - before.resident), &buffer));
	putc('\n', out);
}

static void put_ranking(FILE *out, const char *title, const struct table *table, const char *name,
                        const char *count)
{
	if (table->row_count)
		fprintf(out, "\n%s\n", title);
	for (size_t row = 0; row < table->row_count; row++) {
		fprintf(out, "%11s %11s  ", human_size(table_cell(table, row, "retained_bytes").number).text,
		        human_count(table_cell(table, row, count).number).text);
		AUTO_TEXT text = {0};
		escape_text(&text, table_cell(table, row, name).text, locale_is_utf8());
		text_add(&text, equal(table_cell(table, row, "heap").text, "mmap") ? " (mmap)" : "");
		put_shortened(out, text_string(&text), text.count, SCREEN_WIDTH - MARGIN - AMOUNT_WIDTH - 1);
		putc('\n', out);
	}
}

struct error *write_text_summary(const struct report *report, FILE *out)
{
	AUTO(overview_free) struct overview overview = {0};
	AUTO(table_free) struct table findings = {0}, roots = {0}, types = {0};
	struct query now = {.analysis = report->query.analysis};
	TRY(overview_make(report->query.analysis, &overview));
	size_t top = report->top ? report->top : DEFAULT_TOP;
	TRY(report_answer(&(struct report){.query = report->query, .view = &findings_view, .top = top}, &findings));
	TRY(report_answer(&(struct report){.query = now, .view = &roots_view, .top = top}, &roots));
	TRY(report_answer(&(struct report){.query = now, .view = &types_view, .top = top}, &types));

	put_escaped(out, overview.title);
	putc('\n', out);
	put_memory(out, &overview);
	if (report->query.baseline)
		put_change(out, &report->query, &overview.totals);
	fprintf(out, "\n%s\n",
	        findings.row_count ? "Look here first (--view findings has all, with commands)"
	                           : findings.if_empty);
	for (size_t row = 0; row < findings.row_count; row++)
		put_finding(out, &findings, row, false);
	put_ranking(out, "Roots: bytes and objects that each retains (--view roots)", &roots, "root",
	            "retained_count");
	put_ranking(out, "Types: bytes retained, and objects (--view types)", &types, "type", "count");
	return NULL;
}
