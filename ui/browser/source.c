#include "ui/browser/source.h"

#include "ui/browser/topics.h"
#include "ui/escape.h"

#include <ctype.h>

static void index_tree(struct source *source)
{
	const struct table *table = &source->tables[TOPIC_ROOTS];
	const struct ownership *ownership = source->analysis->ownership;
	size_t classes = source->analysis->classes.list.count, branches = source->tree->branches.count;
	source->row_of_branch = memset(NEW_ARRAY(uint32_t, branches), 0xff, branches * sizeof(uint32_t));
	source->first_owner = memset(NEW_ARRAY(uint32_t, classes), 0xff, classes * sizeof(uint32_t));
	source->largest_of_class = NEW_ARRAY(uint32_t, classes);
	source->subtree_ends = NEW_ARRAY(uint32_t, table->row_count);
	source->next_owner = NEW_ARRAY(uint32_t, table->row_count);
	for (uint32_t row = table->row_count; row--;) {
		uint32_t parent = table->parents.items[row], *ends = source->subtree_ends;
		ends[row] = ends[row] ? ends[row] : row + 1;
		if (parent != NO_ROW && !ends[parent])
			ends[parent] = ends[row];
		if (table->items.items[row] == NO_ROW) // it is in the baseline only
			continue;
		const struct branch *branch = source_branch(source, table->items.items[row]);
		source->row_of_branch[table->items.items[row]] = row;
		source->next_owner[row] = source->first_owner[branch->class];
		source->first_owner[branch->class] = row;
		uint32_t *largest = &source->largest_of_class[branch->class];
		int sign = COMPARE(ownership_retained(ownership, branch->largest),
		                   ownership_retained(ownership, *largest));
		if (!*largest || sign > 0 || (!sign && branch->largest < *largest))
			*largest = branch->largest;
	}
}

struct error *source_open(const struct query *query, struct progress *progress, struct source *ret)
{
	*ret = (struct source){.query = *query, .analysis = query->analysis, .progress = progress};
	ret->query.is_for_reading = true;
	ret->query.allows_utf8 = locale_is_utf8();
	ret->query.is_stopped = &progress->is_stopped;
	TRY(analysis_complete(ret->analysis));
	TRY(query->baseline ? analysis_complete(query->baseline) : NULL);
	journal_phase(ret->analysis->journal, "summing up");
	TRY(overview_make(ret->analysis, &ret->overview));
	TRY(view_answer(&findings_view, &ret->query, &ret->findings));
	TRY(view_answer(&tree_view, &ret->query, &ret->tables[TOPIC_ROOTS]));
	ret->tree = analysis_tree(ret->analysis);
	index_tree(ret);
	source_table(ret, TOPIC_TYPES);
	source_table(ret, TOPIC_LEAKS);
	if (ret->analysis->graph->node_count)
		source_place(ret, 0); // the first call is slow, and no key should wait for it
	query_warnings(query, &ret->pool, &ret->warnings);
	journal_phase(ret->analysis->journal, NULL);
	return NULL;
}

void source_free(struct source *source)
{
	overview_free(&source->overview);
	table_free(&source->findings);
	for (size_t i = 0; i < TOPIC_COUNT; i++)
		table_free(&source->tables[i]);
	vector_free(&source->warnings);
	free(source->row_of_branch);
	free(source->subtree_ends);
	free(source->first_owner);
	free(source->next_owner);
	free(source->largest_of_class);
	pool_free(&source->pool);
	pool_free(&source->scratch);
}

void source_answer(struct source *source, const struct view *view, const struct query *query, struct table *ret)
{
	progress_begin(source->progress, "Working");
	struct error *error = view_answer(view, query, ret);
	if (!error)
		return;
	ret->row_count = 0;
	const char *message = error_message(error);
	ret->if_empty = pool_format(&ret->pool, "%c%s.", toupper((unsigned char)*message), message + 1);
	error_destroy(error);
}

const struct table *source_table(struct source *source, enum topic_id topic)
{
	struct table *table = &source->tables[topic];
	if (table->column_count)
		return table;
	source_answer(source, topics[topic].view, &source->query, table);
	if (source->progress->is_stopped) {
		table_free(table);
		return NULL;
	}
	for (size_t i = 0; topic == TOPIC_PROBLEMS && i < source->warnings.count; i++)
		table_add(table, NO_OBJECT, TEXT("warning"), NO_VALUE, TEXT(source->warnings.items[i]));
	return table;
}

uint32_t source_find_row(const struct table *table, const char *column, const char *text)
{
	for (size_t row = 0; row < table->row_count; row++)
		if (equal(table_cell(table, row, column).text, text))
			return row;
	return 0;
}

uint32_t source_place(const struct source *source, uint32_t node)
{
	return node == NO_NODE ? 0 : ownership_place(source->analysis->ownership, node);
}

const char *source_branch_path(struct source *source, uint32_t branch)
{
	const struct branch *own = source_branch(source, branch);
	if (own->class == ROOT_CLASS)
		return own->label;
	struct structures *structures = analysis_structures(source->analysis);
	return structure_path(structures, structures->of_place[own->largest], NULL);
}
