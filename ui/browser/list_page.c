// The pages that list the rows of a tab, or objects.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

/** The children of this kind are a tab's first rows. A tab that has none lists its view's rows as they are. */
static const struct kind *const tops[TOPIC_COUNT] = {
	[TOPIC_TYPES] = &all_types,     [TOPIC_ROOTS] = &all_roots,     [TOPIC_LEAKS] = &all_leaks,
	[TOPIC_THREADS] = &all_threads, [TOPIC_WASTE] = &all_waste,     [TOPIC_PROBLEMS] = &all_problems,
	[TOPIC_SITES] = &all_sites,     [TOPIC_MODULES] = &all_modules,
};

static uint64_t sum_of_column(const struct table *table, const char *column)
{
	uint64_t sum = 0;
	for (size_t row = 0; column && row < table->row_count; row++)
		sum += table_cell(table, row, column).number;
	return sum;
}

struct page *page_of_topic(struct source *source, enum topic_id topic)
{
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
	page = page_start(page, (struct item){.kind = tops[topic] ?: &all_plain_rows});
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
