#include "ui/export/html_parts.h"

#include "ui/escape.h"

#include <inttypes.h>

void html_add_printable(struct text *page, const char *text, size_t limit)
{
	size_t end = page->count + limit;
	for (; *text && (page->count < end || (*text & 0xc0) == 0x80); text++) {
		const char *entity = *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : *text == '&' ? "&amp;" : NULL;
		text_add_part(page, entity ? entity : text, entity ? strlen(entity) : 1);
	}
	text_add(page, *text ? "&hellip;" : "");
}

void html_add_element(struct text *page, const char *before, const char *text, size_t limit, const char *after)
{
	AUTO_TEXT escaped = {0};
	escape_for_file(&escaped, text ? text : "");
	text_add(page, before);
	html_add_printable(page, text_string(&escaped), limit);
	text_add(page, after);
}

void html_add_omitted(struct text *page, size_t count, const char *what)
{
	if (count)
		text_format(page, "<p class=note>And %s more %s%s.</p>\n", human_count(count).text, what,
		            plural(count));
}

static void add_cell(struct text *page, const struct column *column, struct cell cell)
{
	if (column->kind != COLUMN_TEXT && cell.number != UNKNOWN_NUMBER)
		text_format(page, "<td data-n=%" PRId64 ">", (int64_t)cell.number);
	else
		text_add(page, "<td>");
	html_add_element(page, "", cell_for_reading(column, cell, &(struct short_text){0}), NAME_BYTES, "");
}

static void add_headings(struct text *page, const struct table *table)
{
	size_t ranking = MAX_COLUMNS;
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

void html_add_table(struct text *page, const char *attributes, const struct table *table, size_t limit)
{
	text_format(page, "<div class=scroll><table %s><thead><tr>", attributes);
	add_headings(page, table);
	text_add(page, "<tbody>\n");
	size_t row = 0;
	for (size_t end = page->count + limit; row < table->row_count && page->count < end; row++) {
		struct cell cells[MAX_COLUMNS];
		table_get_row(table, row, cells);
		text_add(page, "<tr>");
		for (size_t i = 0; i < table->column_count; i++)
			add_cell(page, &table->columns[i], cells[i]);
		text_add(page, "\n");
	}
	text_add(page, "</table></div>\n");
	html_add_omitted(page, table->omitted + table->row_count - row, "row");
}
