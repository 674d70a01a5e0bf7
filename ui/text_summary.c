// The summary as one screen of text: what is resident, what to look at first, and the largest roots and types.
#include "ui/escape.h"
#include "ui/formats.h"
#include "views/overview.h"

enum { FINDINGS_SHOWN = 3, ROWS_SHOWN = 3, BAR_CELLS = 20 };

static void put_escaped(FILE *out, const char *text)
{
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, text ? text : "", locale_is_utf8());
	fputs(text_string(&escaped), out);
}

static void put_line(FILE *out, const char *size, const char *text)
{
	fprintf(out, "%11s  ", size);
	put_escaped(out, text);
	putc('\n', out);
}

static void put_finding(FILE *out, const struct table *findings, size_t row, bool with_command)
{
	uint64_t bytes = table_cell(findings, row, "bytes").number;
	put_line(out, bytes == UNKNOWN_NUMBER ? "" : human_size(bytes).text,
	         table_cell(findings, row, "explanation").text);
	if (with_command) {
		AUTO_FREE char *command = string_format("$ %s", table_cell(findings, row, "next").text);
		put_line(out, "", command);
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

static void put_ranking(FILE *out, const char *title, const struct table *table, const char *name,
                        const char *count)
{
	if (table->row_count)
		fprintf(out, "\n%s\n", title);
	for (size_t row = 0; row < min_u64(table->row_count, ROWS_SHOWN); row++) {
		fprintf(out, "%11s %11s  ", human_size(table_cell(table, row, "retained_bytes").number).text,
		        human_count(table_cell(table, row, count).number).text);
		put_escaped(out, table_cell(table, row, name).text);
		putc('\n', out);
	}
}

struct error *write_text_summary(const struct report *report, FILE *out)
{
	AUTO(overview_free) struct overview overview = {0};
	AUTO(table_free) struct table findings = {0}, roots = {0}, types = {0};
	struct query now = {report->query.analysis};
	TRY(overview_make(report->query.analysis, &overview));
	TRY(view_answer(&findings_view, &report->query, &findings));
	TRY(view_answer(&roots_view, &now, &roots));
	TRY(view_answer(&types_view, &now, &types));

	put_escaped(out, overview.title);
	putc('\n', out);
	put_memory(out, &overview);
	fprintf(out, "\n%s\n",
	        findings.row_count ? "Look here first (--view findings has all, with commands)"
	                           : findings.if_empty);
	for (size_t row = 0; row < min_u64(findings.row_count, FINDINGS_SHOWN); row++)
		put_finding(out, &findings, row, false);
	put_ranking(out, "Roots: bytes and objects that each retains (--view roots)", &roots, "root",
	            "retained_count");
	put_ranking(out, "Types: bytes retained, and objects (--view types)", &types, "type", "count");
	return NULL;
}
