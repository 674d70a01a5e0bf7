// Which values the fields of some objects have most often, and which have the most bytes. The fields that tell the
// objects apart come first. A row's item is its largest object, or NO_OBJECT.
#include "base/bitmap.h"
#include "fields/census.h"
#include "views/view.h"

enum {
	VALUES_FOR_READING = 4, // of each field, by count and again by bytes
	VALUES_FOR_PROGRAMS = 20,
	CONSTANT_PERCENT = 99,    // of the objects and of their bytes, for one value
	LONGEST_FOR_READING = 60, // bytes of a text
	TELLING_PERCENT = 5,      // of the bytes, for one value
};

static const struct column columns[] = {
	{"field"}, {"value"}, {"count", COLUMN_COUNT}, {"retained_bytes", COLUMN_BYTES}, {0},
};

// --root alone asks about the variables themselves, and about the structs that they point at, but not about a
// container's nodes.
static bool is_subject(const struct query *query, uint32_t place)
{
	const struct ownership *ownership = query->analysis->ownership;
	if (query->type || !query->root || !ownership_is_object(ownership, place))
		return true;
	const struct analysis *analysis = query->analysis;
	uint32_t owner = ownership->dominators[place], object = ownership->nodes[place];
	if (!owner || ownership_is_object(ownership, owner))
		return false;
	const struct runtime_type *noted = graph_runtime_type(analysis->graph, object);
	const struct label *label = typing_label(analysis->typing, object);
	if (!label->type)
		return noted->author && !noted->is_builtin;
	struct member owners;
	return label->form != FORM_STORAGE &&
	       (!layout_of(analysis->typing->values, label->type)->is_storage ||
	        type_find_member(analysis->typing->types, label->type, "owners", &owners));
}

// An object under another subject answers for its own bytes, which the other then does not: so the rows add up.
static void list_subjects(const struct query *query, const uint64_t *selected, census_subject_vector *ret)
{
	struct analysis *analysis = query->analysis;
	const struct ownership *ownership = analysis->ownership;
	AUTO_FREE uint32_t *nearest = NEW_ARRAY(uint32_t, ownership->count); // by place: a subject, from 1
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t above = nearest[place] = nearest[ownership->dominators[place]],
			 node = ownership->nodes[place];
		if (!bitmap_get(selected, place) || !is_subject(query, place))
			continue;
		const struct root *root = graph_root(analysis->graph, node);
		uint64_t bytes = ownership_retained(ownership, place);
		if (above && !graph_root(analysis->graph, ret->items[above - 1].node))
			ret->items[above - 1].bytes -= bytes;
		vector_push(ret, (struct census_subject){.node = node,
		                                         .bytes = bytes,
		                                         .kind = root ? root->name
		                                                      : class_at(&analysis->classes, place)->name});
		nearest[place] = ret->count;
	}
}

static struct error *find_subjects(const struct query *query, census_subject_vector *ret)
{
	struct ownership *ownership = query->analysis->ownership;
	if (query->address || query->node) {
		uint32_t node;
		TRY(query_node(query, &node));
		vector_push(ret, (struct census_subject){
					 .node = node,
					 .bytes = ownership_retained(ownership, ownership_place(ownership, node))});
		return NULL;
	}
	AUTO_FREE uint64_t *selected = NULL;
	TRY(query_select(query, &selected));
	if (!selected)
		return error_new("this view is about some objects; choose them with --type, --root or --address");
	list_subjects(query, selected, ret);
	return NULL;
}

// Among many different values, one that a single object of the usual size has says nothing.
static void choose_values(struct census_field *field, size_t most)
{
	struct tally *tally = &field->tally;
	tally_keep_top(tally, most);
	uint64_t listed = 0;
	vector_each(value, &tally->values)
		listed += value->count;
	if (listed == tally->count || field->is_of_keys)
		return;
	size_t kept = 0;
	vector_each(value, &tally->values) {
		if (value->count > 1 || value->bytes > 2 * (tally->bytes / tally->count))
			tally->values.items[kept++] = *value;
		else
			field_value_free(&value->datum);
	}
	tally->values.count = kept;
}

enum tier { TIER_TELLING, TIER_CONSTANT, TIER_SCATTERED };

static enum tier tier_of(const struct census_field *field)
{
	const struct tally *tally = &field->tally;
	if (!tally->values.count)
		return TIER_SCATTERED;
	const struct counted_value *top = tally->values.items;
	if (percent_of(top->count, tally->count) >= CONSTANT_PERCENT &&
	    top->bytes >= tally->bytes / 100 * CONSTANT_PERCENT && !field->is_of_keys)
		return TIER_CONSTANT;
	return field->is_of_keys || top->bytes >= tally->bytes / 100 * TELLING_PERCENT ? TIER_TELLING
	                                                                               : TIER_SCATTERED;
}

// An enumerator means more to a reader than a number or a text, and an address less.
static uint64_t weight_of(const struct census_field *field)
{
	const struct counted_value *top = field->tally.values.count ? field->tally.values.items : NULL;
	return !top                               ? 0
	       : top->datum.is_enumerator         ? 2 * top->bytes
	       : top->datum.kind == VALUE_ADDRESS ? top->bytes / 4
	                                          : top->bytes;
}

static int compare_fields(const void *left, const void *right)
{
	const struct census_field *a = *(const struct census_field *const *)left,
				  *b = *(const struct census_field *const *)right;
	if (tier_of(a) != tier_of(b))
		return COMPARE(tier_of(a), tier_of(b));
	return weight_of(a) != weight_of(b) ? COMPARE(weight_of(b), weight_of(a)) : COMPARE(a, b);
}

static const char *name_field(const struct census_field *field, bool names_kind, struct pool *pool)
{
	const char *kind = names_kind && field->kind ? field->kind : "";
	const char *path = equal(field->path, WHOLE_VALUE) && (*kind || field->is_of_keys) ? "" : field->path;
	return pool_format(pool, "%s%s%s%s", kind, *kind && *path && *path != '[' ? "." : "", path,
	                   field->is_of_keys ? "[key]" : "");
}

static void add_field(const struct query *query, const struct census_field *field, bool names_kind,
                      struct table *table)
{
	const struct typing *typing = query->analysis->typing;
	const char *name = name_field(field, names_kind, &table->pool);
	uint64_t count = field->tally.count, bytes = field->tally.bytes;
	vector_each(value, &field->tally.values) {
		if (query->is_for_reading && value->datum.kind == VALUE_TEXT)
			value->datum.is_cut |= text_cut(&value->datum.text, LONGEST_FOR_READING);
		AUTO_TEXT text = {0};
		field_value_spell(typing, &value->datum, &text);
		const char *spelt = pool_intern(&table->pool, text_string(&text));
		table_add(table, value->example < typing->graph->object_count ? value->example : NO_OBJECT,
		          TEXT(name), TEXT(spelt), NUMBER(value->count), NUMBER(value->bytes));
		count -= value->count;
		bytes -= value->bytes;
	}
	if (count)
		table_add(table, NO_OBJECT, TEXT(name),
		          TEXT(field->tally.values.count ? "(other values)" : "(many values)"), NUMBER(count),
		          NUMBER(bytes));
}

static struct error *answer(const struct query *query, struct table *table)
{
	if (query->hides_values)
		return error_new("--view values shows the target's values, which --no-values forbids; leave one of "
		                 "them out");
	struct analysis *analysis = query->analysis;
	census_subject_vector subjects = {0};
	TRY(find_subjects(query, &subjects));
	AUTO(census_free)
	struct census census = {.leaves.typing = analysis->typing,
	                        .ownership = analysis->ownership,
	                        .is_stopped = query->is_stopped};
	census_take(&census, &subjects);
	if (subjects.count)
		table->if_empty =
			"They have no fields whose values are known; --view contents shows what they look like.";
	vector_free(&subjects);

	VECTOR(struct census_field *) fields = {0};
	bool names_kind = !query->type;
	vector_each(field, &census.fields) {
		choose_values(field, query->is_for_reading ? VALUES_FOR_READING : VALUES_FOR_PROGRAMS);
		names_kind |= !equal(field->kind, census.fields.items[0].kind);
		vector_push(&fields, field);
	}
	vector_sort(&fields, compare_fields);
	vector_each(field, &fields)
		add_field(query, *field, names_kind, table);
	vector_free(&fields);
	table->is_ranking = true;
	return NULL;
}

const struct view values_view = {.name = "values",
                                 .question = "which values do the fields of --type have most often?",
                                 .flags = VIEW_FILTERS | VIEW_ADDRESS | VIEW_NEEDS_SUBJECT,
                                 .columns = columns,
                                 .answer = answer};
