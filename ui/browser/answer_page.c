// The answer to a question that a key asked: any table, as it is. A row's id is its number in the table.
#include "sql/sql.h"
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

/** More would only cost memory and time: nobody pages through them, and an export has them all. */
enum { MOST_ROWS = 100000 };

/** The object that the row stands for, or an example of those; 0 if there is none. */
static uint32_t place_of_row(const struct page *page, uint32_t id)
{
	const struct view *view = page->question.view;
	uint32_t item = page->table->items.items[id];
	if (view == &holders_view)
		return item == NO_ROW ? 0 : item;
	if (view == &contents_view)
		item = heaps_object_at(page->source->analysis->heaps,
		                       table_cell(page->table, id, "example").number);
	return view == &trend_view ? 0 : source_place(page->source, item);
}

// Its name is all its cells, for search and filter.
static void get_answer_row(struct page *page, uint32_t id, struct row *ret)
{
	struct cell cells[MAX_COLUMNS];
	table_get_row(page->table, id, cells);
	AUTO_TEXT name = {0};
	for (size_t i = 0; i < page->table->column_count; i++)
		text_format(&name, "%s  ",
		            cell_for_reading(&page->table->columns[i], cells[i], &(struct short_text){0}));
	ret->name = pool_intern(&page->source->scratch, text_string(&name));
	ret->origin = (struct link){.topic = TOPIC_ANSWER, .row = id};
	ret->place = place_of_row(page, id);
}

static void explain_answer_row(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	const char *remark = page->table->caveat ?: page->table->caption;
	if (row->place && !page->table->caveat)
		object_kind.explain(page, row->place, row, ret);
	else if (remark)
		text_add(&ret[0], remark);
}

static const struct kind answer_row_kind = {.get = get_answer_row, .explain = explain_answer_row};
static const struct kind all_answer_rows = {.list = list_table_rows, .child = &answer_row_kind};

struct page *page_of_answer(struct source *source, struct report question, const char *title)
{
	struct page *page = page_new(source, TOPIC_ANSWER);
	const char **texts[] = {&question.query.type, &question.query.root, &question.query.containing,
	                        &question.query.sql};
	for (size_t i = 0; i < LENGTH(texts); i++)
		*texts[i] = *texts[i] ? pool_intern(&page->pool, *texts[i]) : NULL;
	page->question = question;
	page->query = question.query;
	question.query.most_rows = MOST_ROWS;
	struct table *table = page->own_tables;
	source_answer(source, question.view, &question.query, table);
	if (source->progress->is_stopped) {
		page_destroy(page);
		return NULL;
	}
	if (question.sort && table->row_count)
		table_sort(table, table_column(table, question.sort), MOST_ROWS);
	page->table = table;
	page->title = table->omitted ? pool_format(&page->pool, "%s (%s more rows are not listed)", title,
	                                           human_count(table->omitted).text)
	                             : pool_intern(&page->pool, title);
	return page_start(page, (struct item){.kind = &all_answer_rows});
}
