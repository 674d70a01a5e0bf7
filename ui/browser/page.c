#include "ui/browser/page.h"

#include "ui/browser/kinds.h"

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

static uint64_t sum_of_column(const struct table *table, const char *column)
{
	uint64_t sum = 0;
	for (size_t row = 0; column && row < table->row_count; row++)
		sum += table_cell(table, row, column).number;
	return sum;
}

struct page *page_of_topic(struct source *source, enum topic_id topic, int screen_height)
{
	if (topic == TOPIC_SUMMARY)
		return page_of_summary(source, screen_height);
	const struct table *table = source_table(source, topic);
	if (!table)
		return NULL;
	struct page *page = page_new(source, topic);
	page->table = table;
	if (topic == TOPIC_LEAKS)
		page->whole = source_branch(source, source->analysis->retainers.leaks + 1)->retained;
	else if (topic != TOPIC_TYPES && topic != TOPIC_ROOTS && topic != TOPIC_MODULES)
		page->whole = sum_of_column(table, topics[topic].figures[FIGURE_RETAINED].column);
	if (table->omitted)
		page->title = pool_format(&page->pool, "%s (%s more are not listed)", page->title,
		                          human_count(table->omitted).text);
	page = page_start(page, (struct item){.kind = topics[topic].top});
	if (page && topic == TOPIC_THREADS && outline_height(&page->outline))
		outline_open(&page->outline, (struct spot){.node = page->outline.top, .index = 0});
	return page;
}

void query_narrow_to(const struct source *source, struct item group, bool wants_type, struct query *query)
{
	const struct class *classes = source->analysis->classes.list.items;
	if (group.kind == &objects_of_branch) {
		const struct branch *branch = source_branch(source, group.id);
		query->root = source_retainer(source, branch)->root.name;
		query->type = wants_type ? classes[branch->class].name : query->type;
	} else if (group.kind == &objects_of_class || group.kind == &leaks_of_class) {
		query->type = classes[group.id].name;
		if (group.kind == &leaks_of_class)
			query->root = source_branch(source, source->analysis->retainers.leaks + 1)->label;
	}
}

static void narrow_query(struct page *page, struct item group)
{
	query_narrow_to(page->source, group, page->topic == TOPIC_OBJECTS, &page->query);
}

struct page *page_zoomed(struct page *parent, struct item item, const char *title)
{
	struct page *page = page_new(parent->source, parent->topic);
	page->title = pool_intern(&page->pool, title);
	page->table = parent->table;
	page->query = parent->query;
	page->whole = parent->whole;
	page->outline.order = parent->outline.order;
	narrow_query(page, row_of(parent, item).objects);
	return page_start(page, item);
}

static const char *name_group(struct page *page, struct item group)
{
	struct source *source = page->source;
	const char *type = page->query.type;
	if (group.kind == &objects_of_site) {
		const char *function = source->analysis->heaps->notes.sites.items[group.id].function;
		return pool_format(&page->pool, "Objects allocated by %s", function ? function : "unknown code");
	}
	if (group.kind == &objects_of_branch)
		return pool_format(&page->pool, "%s under %s", type ? type : "All objects",
		                   source_branch_path(source, group.id));
	return pool_format(&page->pool, "%s %s", group.kind == &leaks_of_class ? "Leaked" : "All", type);
}

static uint64_t largest_row(struct page *page)
{
	struct spot spot;
	struct row row;
	return page_selection(page, &spot, &row) ? row_figure(&row, FIGURE_RETAINED) : 0;
}

struct page *page_of_objects(struct source *source, struct item group)
{
	struct page *page = page_new(source, TOPIC_OBJECTS);
	narrow_query(page, group);
	page->title = name_group(page, group);
	page = page_start(page, group);
	if (page)
		page->whole = largest_row(page);
	return page;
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

struct page *page_of_owned(struct source *source, uint32_t place)
{
	struct page *page = page_new(source, TOPIC_OWNED);
	page->title = pool_format(&page->pool, "What %s owns", page_set_place(page, place));
	page->whole = ownership_retained(source->analysis->ownership, place);
	page->query.node = 0;
	narrow_query(page, (struct item){.kind = &objects_of_branch, .id = source->tree->of_place[place]});
	return page_start(page, (struct item){.kind = &owned_kind, .id = place});
}

struct page *page_of_referrers(struct source *source, uint32_t place)
{
	struct page *page = page_new(source, TOPIC_REFERRERS);
	page->title = pool_format(&page->pool, "What points at %s", page_set_place(page, place));
	source_answer(source, &referrers_view, &page->query, page->own_tables);
	page->table = page->own_tables;
	return page_start(page, (struct item){.kind = &all_referrers});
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
