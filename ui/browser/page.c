#include "ui/browser/page.h"

#include <inttypes.h>

struct page *page_new(struct source *source, enum topic_id topic)
{
	struct page *page = NEW(struct page);
	*page = (struct page){.topic = topic,
	                      .source = source,
	                      .title = topics[topic].title,
	                      .outline = {.page = page, .progress = source->progress},
	                      .query = source->query,
	                      .whole = source_branch(source, 0)->retained};
	return page;
}

struct page *page_start(struct page *page, struct item top)
{
	if (page_heading(page, FIGURE_GROWTH).title)
		page->outline.order.column = FIGURE_GROWTH;
	if (outline_start(&page->outline, top))
		return page;
	page_destroy(page);
	return NULL;
}

struct page *page_destroy(struct page *page)
{
	if (!page)
		return NULL;
	struct page *below = page->below;
	page_destroy(page->peers.list);
	outline_free(&page->outline);
	vector_free(&page->lines);
	for (size_t i = 0; i < LENGTH(page->own_tables); i++)
		table_free(&page->own_tables[i]);
	pool_free(&page->pool);
	free(page);
	return below;
}

const char *page_set_place(struct page *page, uint32_t place)
{
	struct analysis *analysis = page->source->analysis;
	uint32_t node = analysis->ownership->nodes[place];
	const struct root *root = graph_root(analysis->graph, node);
	page->place = place;
	page->query.node = node + 1;
	return root ? root->name
	            : pool_format(&page->pool, "%s at 0x%" PRIx64, analysis_type_name(analysis, node),
	                          analysis_address(analysis, node));
}

struct heading page_heading(const struct page *page, enum figure figure)
{
	for (size_t i = 0; figure == FIGURE_GROWTH && page->table && i < page->table->column_count; i++) {
		const struct column *column = &page->table->columns[i];
		if (column->flags & COLUMN_DELTA && column->flags & COLUMN_RANKS)
			return (struct heading){.title = "GROWTH", .column = column->name, .kind = COLUMN_BYTES};
	}
	return topics[page->topic].figures[figure];
}

const struct table *page_table(const struct page *page, enum topic_id topic)
{
	return topic == TOPIC_REFERRERS || topic == TOPIC_ANSWER ? page->table : &page->source->tables[topic];
}

bool page_selection(const struct page *page, struct spot *spot, struct row *row)
{
	*row = row_empty();
	if (!outline_height(&page->outline))
		return false;
	*spot = outline_spot(&page->outline, page->outline.cursor);
	*row = outline_row(&page->outline, *spot);
	return true;
}

// --address cannot name a variable itself, so the page of a root gets its tree.
struct report page_report(const struct page *page)
{
	struct report report = {.query = page->query,
	                        .view = page->question.view ?: topics[page->topic].view,
	                        .top = SIZE_MAX,
	                        .depth = SIZE_MAX,
	                        .sort = page->question.sort};
	const struct root *root =
		page->query.node ? graph_root(page->query.analysis->graph, page->query.node - 1) : NULL;
	report.query.is_for_reading = false;
	if (page->topic == TOPIC_SUMMARY) // which is no list, and stays one screen
		report.top = 0;
	if (root) {
		report.view = &tree_view;
		report.query.root = root->name;
		report.query.node = 0;
	}
	return report;
}

const char *page_options(const struct page *page)
{
	struct pool *pool = &page->source->scratch;
	struct report report = page_report(page);
	const struct query *query = &report.query;
	AUTO_TEXT text = {0};
	if (query->sql)
		return pool_format(pool, "--sql %s", shell_quote(pool, query->sql));
	text_format(&text, "--view %s", report.view->name);
	if (query->containing)
		text_format(&text, " --containing %s", shell_quote(pool, query->containing));
	if (report.sort)
		text_format(&text, " --sort %s", report.sort);
	if (query->type)
		text_format(&text, " --type %s", shell_quote(pool, query->type));
	if (query->root)
		text_format(&text, " --root %s", shell_quote(pool, query->root));
	if (query->node)
		text_format(&text, " --address 0x%" PRIx64, analysis_address(query->analysis, query->node - 1));
	return pool_intern(pool, text.items);
}
