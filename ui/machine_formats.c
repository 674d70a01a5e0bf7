// CSV and JSON.
#include "ui/escape.h"
#include "ui/formats.h"

#include <inttypes.h>

static void put_number(FILE *out, const struct column *column, uint64_t number)
{
	bool is_negative = column->flags & COLUMN_DELTA && (int64_t)number < 0,
	     is_address = column->kind == COLUMN_ADDRESS;
	char digits[24], *first = digits + sizeof digits;
	uint64_t rest = is_negative ? -number : number;
	do {
		*--first = "0123456789abcdef"[is_address ? rest % 16 : rest % 10];
		rest = is_address ? rest / 16 : rest / 10;
	} while (rest);
	fputs_unlocked(is_address ? "0x" : is_negative ? "-" : "", out);
	fwrite_unlocked(first, 1, digits + sizeof digits - first, out);
}

static bool is_number(const struct column *column, struct cell cell)
{
	return column->kind != COLUMN_TEXT && cell.number != UNKNOWN_NUMBER;
}

// CSV gets printed on terminals too, so controls are spelt out. The quote keeps a spreadsheet from running a
// formula.
static void put_csv_text(FILE *out, const char *text)
{
	bool is_quoted = strpbrk(text, ",\"");
	fputs_unlocked(is_quoted ? "\"" : "", out);
	fputs_unlocked(*text && strchr("=+-@", *text) ? "'" : "", out);
	while (*text) {
		size_t length = plain_length(text);
		if (*text == '"')
			putc_unlocked('"', out);
		if (!length)
			fprintf(out, "\\x%02x", (unsigned char)*text++);
		while (length--)
			putc_unlocked(*text++, out);
	}
	fputs_unlocked(is_quoted ? "\"" : "", out);
}

static struct report with_default_view(const struct report *report)
{
	struct report settled = *report;
	settled.view = report->view ? report->view : &types_view;
	return settled;
}

static struct error *write_csv(const struct report *report, FILE *out)
{
	AUTO(table_free) struct table table = {0};
	struct report settled = with_default_view(report);
	TRY(report_answer(&settled, &table));
	for (size_t i = 0; i < table.column_count; i++) {
		put_csv_text(out, table.columns[i].name);
		putc_unlocked(i + 1 < table.column_count ? ',' : '\n', out);
	}
	for (size_t row = 0; row < table.row_count && !ferror_unlocked(out); row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(&table, row, cells);
		for (size_t i = 0; i < table.column_count; i++) {
			if (cell_is_spelt_number(cells[i]))
				fputs_unlocked(cells[i].text, out);
			else if (cells[i].text)
				put_csv_text(out, cells[i].text);
			else if (is_number(&table.columns[i], cells[i]))
				put_number(out, &table.columns[i], cells[i].number);
			putc_unlocked(i + 1 < table.column_count ? ',' : '\n', out);
		}
	}
	return NULL;
}

// A byte that is not UTF-8 is spelt \xNN, as in the other formats.
static void put_json_text(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text) {
		size_t length = plain_length(text);
		uint32_t character;
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', out);
		if (length) {
			while (length--)
				putc_unlocked(*text++, out);
		} else if ((length = utf8_decode(text, strnlen(text, 4), &character)) && character <= 0xffff) {
			fprintf(out, "\\u%04x", character);
			text += length;
		} else {
			fprintf(out, "\\\\x%02x", (unsigned char)*text++);
		}
	}
	putc_unlocked('"', out);
}

static void put_json_cell(FILE *out, const struct column *column, struct cell cell)
{
	const char *quote = column->kind == COLUMN_ADDRESS ? "\"" : "";
	put_json_text(out, column->name);
	fputs_unlocked(": ", out);
	if (cell_is_spelt_number(cell)) {
		fputs_unlocked(cell.text, out);
	} else if (cell.text) {
		put_json_text(out, cell.text);
	} else if (is_number(column, cell)) {
		fputs_unlocked(quote, out);
		put_number(out, column, cell.number);
		fputs_unlocked(quote, out);
	} else {
		fputs_unlocked("null", out);
	}
}

static void put_json_warnings(FILE *out, const struct query *query, struct pool *pool)
{
	name_vector warnings = {0};
	query_warnings(query, pool, &warnings);
	for (size_t i = 0; i < warnings.count; i++) {
		fputs(i ? ", " : "", out);
		put_json_text(out, warnings.items[i]);
	}
	vector_free(&warnings);
}

static struct error *write_json(const struct report *report, FILE *out)
{
	AUTO(table_free) struct table table = {0};
	struct report settled = with_default_view(report);
	TRY(report_answer(&settled, &table));
	fprintf(out, "{\"view\": \"%s\", \"rows\": [", settled.view->name);
	for (size_t row = 0; row < table.row_count && !ferror_unlocked(out); row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(&table, row, cells);
		fputs_unlocked(row ? ",\n  {" : "\n  {", out);
		for (size_t i = 0; i < table.column_count; i++) {
			put_json_cell(out, &table.columns[i], cells[i]);
			fputs_unlocked(i + 1 < table.column_count ? ", " : "}", out);
		}
	}
	fputs("\n], \"warnings\": [", out);
	put_json_warnings(out, &report->query, &table.pool);
	fputs("]}\n", out);
	return NULL;
}

const struct format csv_output = {.name = "csv", .write = write_csv};
const struct format json_output = {.name = "json", .write = write_json};
