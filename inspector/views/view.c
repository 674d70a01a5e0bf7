#include "views/view.h"

#include "base/text.h"

void view_possible_columns(const struct view *view, bool compares, struct pool *pool,
                           struct column ret[MAX_COLUMNS + 1])
{
	AUTO(table_free) struct table table = {0};
	table_init(&table, view->columns);
	if (compares && view->flags & VIEW_COMPARES)
		table_add_delta_columns(&table);
	if (view->optional_column)
		table.columns[table.column_count++] = (struct column){.name = view->optional_column};
	for (size_t i = 0; i < table.column_count; i++) {
		ret[i] = table.columns[i];
		ret[i].name = pool_intern(pool, table.columns[i].name);
	}
	ret[table.column_count] = (struct column){0};
}

static struct error *answer_alone(const struct view *view, const struct query *query, struct table *ret)
{
	table_init(ret, view->columns);
	ret->is_tree = view->flags & VIEW_TREE;
	if (!(view->flags & VIEW_OBJECTS_ONLY))
		TRY(analysis_complete(query->analysis));
	TRY(view->answer(query, ret));
	table_rank(ret, SIZE_MAX, SIZE_MAX);
	return NULL;
}

struct error *view_answer(const struct view *view, const struct query *query, struct table *ret)
{
	bool compares = query->baseline && view->flags & VIEW_COMPARES;
	if (compares && !(view->flags & VIEW_OBJECTS_ONLY))
		TRY(analysis_complete(query->baseline));
	TRY(answer_alone(view, query, ret));
	if (!compares)
		return NULL;
	struct query earlier = *query;
	earlier.analysis = query->baseline;
	earlier.baseline = query->analysis;
	AUTO(table_free) struct table baseline = {0};
	TRY(answer_alone(view, &earlier, &baseline));
	table_compare(ret, &baseline);
	ret->caveat = ret->caveat ? ret->caveat : baseline.caveat;
	table_rank(ret, SIZE_MAX, SIZE_MAX);
	return NULL;
}
