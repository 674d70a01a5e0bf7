// Aligned text with human sizes. Numbers come first, so that a long name does not push them off the screen.
#include "ui/escape.h"
#include "ui/text_summary.h"

enum { DEFAULT_TOP = 25, WIDEST_ALIGNED = 48, GAP = 2 };

struct page {
	const struct table *table;
	FILE *out;
	bool allows_utf8;
	size_t order[MAX_COLUMNS], count; // the columns shown
	size_t widths[MAX_COLUMNS];
	struct text scratch;
};

static bool is_long_text(const struct column *column)
{
	static const char *const names[] = {"type",  "root", "label",       "function", "detail",
	                                    "cycle", "site", "description", "text",     "structure"};
	for (size_t i = 0; i < LENGTH(names); i++)
		if (equal(column->name, names[i]))
			return true;
	return false;
}

// In a ranking: the amount that ranks, the other amounts, the short texts, and then the names.
static unsigned column_turn(const struct column *column, bool is_ranking)
{
	if (!is_ranking)
		return 0;
	if (column_is_amount(column))
		return column->flags & COLUMN_RANKS ? !(column->flags & COLUMN_DELTA) : 2;
	return is_long_text(column) ? 4 : 3;
}

// A difference takes the place of its amount, but for the one that ranks.
static bool is_shown(const struct column *column, bool has_deltas)
{
	return !(column->flags & COLUMN_DETAIL) &&
	       !(has_deltas && column->flags & COLUMN_COMPARED && !(column->flags & COLUMN_RANKS));
}

static void choose_columns(struct page *page)
{
	const struct table *table = page->table;
	bool is_ranking = table->compute_row || table->is_ranking, has_deltas = false;
	for (size_t i = 0; i < table->column_count; i++) {
		is_ranking |= table->columns[i].flags & COLUMN_RANKS;
		has_deltas |= table->columns[i].flags & COLUMN_DELTA;
	}
	for (unsigned turn = 0; turn <= 4; turn++)
		for (size_t i = 0; i < table->column_count; i++)
			if (is_shown(&table->columns[i], has_deltas) &&
			    column_turn(&table->columns[i], is_ranking) == turn)
				page->order[page->count++] = i;
}

/** Leaves the cell's text in the scratch buffer, and gives its width. NULL cells stand for the headings. */
static size_t render(struct page *page, const struct cell *cells, size_t column)
{
	const struct table *table = page->table;
	text_truncate(&page->scratch, 0);
	if (!cells) {
		AUTO_TEXT heading = {0}; // a query can give a column any name
		column_add_heading(&table->columns[column], &heading);
		return escape_text(&page->scratch, text_string(&heading), page->allows_utf8);
	}
	struct short_text buffer;
	bool is_label = table->is_tree && equal(table->columns[column].name, "label");
	size_t indent = is_label ? 2 * cells[TREE_DEPTH].number : 0;
	text_format(&page->scratch, "%*s", (int)indent, "");
	const char *text = cell_for_reading(&table->columns[column], cells[column], &buffer);
	return indent + escape_text(&page->scratch, is_label && !*text ? "->" : text, page->allows_utf8);
}

// A column without any value is left out.
static void measure(struct page *page)
{
	for (size_t row = 0; row < page->table->row_count; row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(page->table, row, cells);
		for (size_t i = 0; i < page->count; i++) {
			size_t column = page->order[i];
			page->widths[column] =
				max_u64(page->widths[column], min_u64(render(page, cells, column), WIDEST_ALIGNED));
		}
	}
	size_t kept = 0;
	for (size_t i = 0; i < page->count; i++) {
		size_t column = page->order[i];
		if (page->widths[column]) {
			page->widths[column] = max_u64(page->widths[column], render(page, NULL, column));
			page->order[kept++] = column;
		}
	}
	page->count = kept;
}

static void drop_spare_columns(struct page *page)
{
	size_t width = 0, kept = 0;
	for (size_t i = 0; i < page->count; i++)
		width += page->widths[page->order[i]] + (i ? GAP : 0);
	for (size_t i = 0; i < page->count; i++) {
		size_t column = page->order[i];
		if (width > SCREEN_WIDTH && page->table->columns[column].flags & COLUMN_SPARE)
			width -= page->widths[column] + GAP;
		else
			page->order[kept++] = column;
	}
	page->count = kept;
}

static void put_row(struct page *page, const struct cell *cells)
{
	size_t blanks = 0;
	for (size_t i = 0; i < page->count; i++) {
		size_t column = page->order[i], width = render(page, cells, column);
		size_t padding = page->widths[column] - min_u64(width, page->widths[column]);
		bool is_right = column_is_amount(&page->table->columns[column]) ||
		                page->table->columns[column].kind == COLUMN_NUMBER;
		blanks += is_right ? padding : 0;
		if (page->scratch.count) {
			fprintf(page->out, "%*s%s", (int)blanks, "", page->scratch.items);
			blanks = 0;
		}
		blanks += GAP + (is_right ? 0 : padding);
	}
	putc('\n', page->out);
}

static void write_table(const struct table *table, size_t top, FILE *out)
{
	struct page page = {.table = table, .out = out, .allows_utf8 = locale_is_utf8()};
	choose_columns(&page);
	measure(&page);
	drop_spare_columns(&page);
	put_row(&page, NULL);
	for (size_t row = 0; row < table->row_count && !ferror(out); row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(table, row, cells);
		put_row(&page, cells);
	}
	text_free(&page.scratch);
	const char *way_to_more = table->is_tree ? "; --top or --depth shows more"
	                          : table->row_count == top || table->has_numbered_runs ? "; --top shows more"
	                                                                                : " cannot be listed";
	if (table->omitted)
		fprintf(out, "%s more row%s%s.\n", human_count(table->omitted).text, plural(table->omitted),
		        way_to_more);
	if (table->caption)
		fprintf(out, "%s\n", table->caption);
}

static struct error *write_text(const struct report *report, FILE *out)
{
	struct report settled = *report;
	settled.query.is_for_reading = true;
	settled.query.allows_utf8 = locale_is_utf8();
	if (!report->view || report->view == &summary_view)
		return write_text_summary(&settled, out);
	size_t top = report->top || report->view->flags & VIEW_UNRANKED ? report->top : DEFAULT_TOP;
	settled.top = report->sort ? top : 0;
	AUTO(table_free) struct table table = {0};
	TRY(report_answer(&settled, &table));
	if (top && !report->sort)
		table_excerpt(&table, top);
	if (!table.row_count)
		fprintf(out, "%s\n", table.if_empty);
	else if (report->view == &findings_view)
		write_text_findings(&table, out);
	else
		write_table(&table, top, out);
	return NULL;
}

const struct format text_output = {.name = "text", .write = write_text};
