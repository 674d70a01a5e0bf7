// What is in one object. The first row gives its type and the reason for it. A row's item is the object that the
// field points at, or NO_OBJECT.
#include "views/view.h"

static const struct column columns[] = {{"offset", COLUMN_NUMBER}, {"field"}, {"type"}, {"value"}, {0}};

static void add_type_row(struct analysis *analysis, struct table *table, uint32_t object)
{
	const struct label *label = typing_label(analysis->typing, object);
	const char *reason =
		label->name ? pool_format(&table->pool, "%s: %s", evidence_name(label->evidence), label->reason)
			    : "no declaration reaches it, and no type is a clear match; --hint can name one";
	table_add(table, NO_OBJECT, NO_VALUE, TEXT("(type)"), TEXT(analysis_type_name(analysis, object)),
	          TEXT(reason));
	const struct notes *notes = &analysis->heaps->notes;
	if (!notes->site_of || !notes->site_of[object])
		return;
	const struct site *site = &notes->sites.items[notes->site_of[object]];
	table_add(table, NO_OBJECT, NO_VALUE, TEXT("(site)"), TEXT(site->function),
	          TEXT(site->source ? site->source : site->module));
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	uint32_t node;
	TRY(query_node(query, &node));
	if (!graph_root(analysis->graph, node))
		add_type_row(analysis, table, node);
	field_vector fields = {0};
	typing_describe(analysis->typing, node, &table->pool, &fields);
	vector_each(field, &fields) {
		const char *name = pool_format(&table->pool, "%*s%s", 2 * (int)field->depth, "",
		                               field->name ? field->name : "");
		table_add(table, field->target ? heaps_object_at(analysis->heaps, field->target) : NO_OBJECT,
		          NUMBER(field->offset), TEXT(name), TEXT(field->type),
		          TEXT(query->hides_values ? NULL : field->value));
	}
	vector_free(&fields);
	return NULL;
}

const struct view fields_view = {"fields", "what is in --address?", VIEW_ADDRESS | VIEW_UNRANKED, columns, answer};
