// What is in one object. The first row gives its type and the reason for it. A row's item is the object that the
// field points at, or NO_OBJECT.
#include "debuginfo/packages.h"
#include "views/view.h"

#include <inttypes.h>

static const struct column columns[] = {{"offset", COLUMN_NUMBER}, {"field"}, {"type"}, {"value"}, {0}};

static void add_type_row(struct analysis *analysis, struct table *table, uint32_t object)
{
	const struct label *label = typing_label(analysis->typing, object);
	const char *reason =
		label->name ? pool_format(&table->pool, "%s: %s", evidence_name(label->evidence), label->reason)
		: label->reason && label->form != FORM_RUNTIME
			? pool_format(&table->pool, "%s; --hint can name its type", label->reason)
		: program_has_own_types(analysis->program)
			? "no declaration reaches it, and no type is a clear match; --hint can name one"
			: "the program has no debug information";
	table_add(table, NO_OBJECT, NO_VALUE, TEXT("(type)"), TEXT(analysis_type_name(analysis, object)),
	          TEXT(reason));
	const struct notes *notes = &analysis->heaps->notes;
	if (!notes->site_of || !notes->site_of[object])
		return;
	const struct site *site = &notes->sites.items[notes->site_of[object]];
	table_add(table, NO_OBJECT, NO_VALUE, TEXT("(site)"), TEXT(site->function),
	          TEXT(site->source ? site->source : site->module));
}

// Nothing here is heap text, so --no-values leaves it.
static void add_description_row(struct analysis *analysis, struct table *table, uint32_t object)
{
	struct description description = describe_objects(analysis->classes.describer, &object, 1);
	if (description.summary && !typing_label(analysis->typing, object)->name)
		table_add(table, NO_OBJECT, NO_VALUE, TEXT("(description)"), TEXT(NULL), TEXT(description.summary));
}

/** A value that is an address and says no more gets what lies there, as far as that can be told without types. */
static const char *explain_address(struct analysis *analysis, struct pool *pool, const char *value)
{
	char *rest = NULL;
	uint64_t address = starts_with(value, "0x") ? strtoull(value, &rest, 16) : 0;
	if (!address)
		return value;
	uint32_t object = heaps_object_at(analysis->heaps, address);
	if (object == NO_OBJECT) {
		const char *target = *rest ? NULL : describe_address(analysis->classes.describer, address);
		return target ? pool_format(pool, "%s -> %s", value, target) : value;
	}
	if (!ends_with(rest, " ?"))
		return value;
	// What a block is as a whole says little about a place inside it.
	const char *summary = address == analysis_address(analysis, object)
	                              ? describe_objects(analysis->classes.describer, &object, 1).summary
	                              : NULL;
	return pool_format(pool, "%s %" PRIu64 " bytes%s%s", value, block_size(&analysis->heaps->objects, object),
	                   summary ? ", a " : "", summary ? summary : "");
}

static struct error *answer(const struct query *query, struct table *table)
{
	struct analysis *analysis = query->analysis;
	uint32_t node;
	TRY(query_node(query, &node));
	if (!graph_root(analysis->graph, node)) {
		add_type_row(analysis, table, node);
		add_description_row(analysis, table, node);
	}
	field_vector fields = {0};
	typing_describe(analysis->typing, node, &table->pool, &fields);
	vector_each(field, &fields) {
		const char *name = pool_format(&table->pool, "%*s%s", 2 * (int)field->depth, "",
		                               field->name ? field->name : "");
		table_add(table, field->target ? heaps_object_at(analysis->heaps, field->target) : NO_OBJECT,
		          NUMBER(field->offset), TEXT(name), TEXT(field->type),
		          TEXT(query->hides_values ? NULL : explain_address(analysis, &table->pool, field->value)));
	}
	vector_free(&fields);
	return NULL;
}

const struct view fields_view = {.name = "fields",
                                 .question = "what is in --address?",
                                 .flags = VIEW_ADDRESS | VIEW_UNRANKED | VIEW_ORDERED,
                                 .columns = columns,
                                 .answer = answer};
