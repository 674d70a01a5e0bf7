#include "typing/hinted.h"

#include "base/text.h"

#include <inttypes.h>

enum { MAX_HINTED_ELEMENTS = 1 << 24 };

static void warn(const struct typing *typing, const struct hint *hint, const char *what, const char *name)
{
	journal_warn(typing->graph->heaps->program->journal, "the hint '%s' %s%s", hint->text, what, name);
}

static bool find_tag_value(struct type_table *types, struct rule *rule)
{
	char *end;
	rule->tag_value = low_bits(strtoull(rule->hint->tag_value, &end, 0), 8 * rule->tag.type->size);
	const struct composition *composition = type_composition(types, rule->tag.type);
	vector_each(enumerator, &composition->enumerators) {
		if (equal(enumerator->name, rule->hint->tag_value)) {
			rule->tag_value = enumerator->value;
			return true;
		}
	}
	return !*end;
}

static bool find_target(struct typing *typing, struct rule *rule)
{
	const struct hint *hint = rule->hint;
	struct member member = {0};
	rule->type = types_find(typing->types, hint->type);
	if (!rule->type) {
		warn(typing, hint, "is not used: there is no type ", hint->type);
		return false;
	}
	if (hint->member && !type_find_path(typing->types, rule->type, hint->member, &member)) {
		warn(typing, hint, "is not used: its type has no member ", hint->member);
		return false;
	}
	rule->inset = member.offset;
	// A field's first star is the pointer itself.
	for (unsigned stars = hint->address || hint->is_array ? 0 : 1; stars < hint->stars; stars++)
		rule->type = type_pointer_to(typing->types, rule->type);
	return true;
}

static void prepare_field_hint(struct typing *typing, struct rule rule)
{
	const struct hint *hint = rule.hint;
	type_vector records = {0};
	types_find_all(typing->types, hint->record, &records);
	size_t before = typing->rules.count;
	vector_each(record, &records) {
		rule.record = *record;
		if (type_find_path(typing->types, *record, hint->field, &rule.field) &&
		    (!hint->tag || (type_find_path(typing->types, *record, hint->tag, &rule.tag) &&
		                    find_tag_value(typing->types, &rule))))
			vector_push(&typing->rules, rule);
	}
	if (typing->rules.count == before)
		warn(typing, hint,
		     records.count ? "is not used: there is no such field or tag in "
		                   : "is not used: there is no type ",
		     hint->record);
	vector_free(&records);
}

void hinted_prepare(struct typing *typing, const struct hints *hints)
{
	for (size_t i = 0; hints && i < hints->list.count; i++) {
		struct rule rule = {&hints->list.items[i]};
		if (!find_target(typing, &rule))
			continue;
		if (rule.hint->address)
			vector_push(&typing->rules, rule);
		else
			prepare_field_hint(typing, rule);
	}
}

void hinted_add_steps(struct typing *typing, struct layout *layout)
{
	vector_each(rule, &typing->rules) {
		if (rule->record != layout->type)
			continue;
		const struct type *field = rule->field.type;
		uint64_t count = field->kind == TYPE_ARRAY
		                         ? min_u64(field->size / typing->graph->word_size, MAX_HINTED_ELEMENTS)
		                         : 1;
		vector_push(&layout->steps, (struct step){STEP_HINTED, rule->field.offset, max_u64(count, 1),
		                                          rule->type, layout->type, .rule = rule});
	}
}

static void apply(struct typer *typer, struct rule *rule, uint32_t object, uint64_t depth, struct route route)
{
	const struct label *old = typing_label(typer->typing, object);
	if (old->evidence == EVIDENCE_HINT || old->form == FORM_RUNTIME)
		return;
	const struct layout *layout = layout_of(typer->typing, rule->type);
	uint64_t offset = depth - rule->inset < layout->alignment ? 0 : depth - rule->inset;
	struct room room = typer_room(typer, object, offset);
	if (depth < rule->inset || layout->least_size > room.most || !rule->type->size) {
		rule->misfits++;
		return;
	}
	rule->fits++;
	struct label label = {rule->type,        FORM_TAILED, EVIDENCE_HINT, offset, .reason = "a hint says so",
	                      .is_certain = true};
	bool is_scalar = !type_is_record(rule->type);
	if (rule->hint->is_array || (room.most >= 2 * rule->type->size && is_scalar) ||
	    (rule->type->size < room.least && !layout->tail_element && room_fits_array(room, rule->type->size) &&
	     !typer_has_payload(typer, rule->type, object, offset) &&
	     typer_repeats(typer, rule->type, object, offset))) {
		label.form = FORM_ARRAY;
		label.offset %= rule->type->size;
	} else if (!layout->tail_element && rule->type->size >= room.least) {
		label.form = FORM_ONE;
	}
	typer_label(typer, object, label, route);
}

// What several roots hold together goes by all their names, as in "head + tail".
static bool is_among(const char *name, const char *names)
{
	for (const char *at = names; name && at; at = strstr(at, " + "), at = at ? at + strlen(" + ") : NULL)
		if (starts_with(at, name) && (!at[strlen(name)] || starts_with(at + strlen(name), " + ")))
			return true;
	return false;
}

static bool is_under(const struct graph *graph, uint32_t node, const char *names)
{
	const struct root *root = node == NO_NODE ? NULL : graph_root(graph, node);
	return root && (is_among(root->name, names) || is_among(root->group_name, names));
}

void hinted_follow(struct visit *visit, const struct step *step, uint64_t offset)
{
	struct rule *rule = step->rule;
	if ((rule->hint->root && !is_under(visit->graph, visit->route.root, rule->hint->root)) ||
	    (rule->tag.type &&
	     member_value(visit->graph, visit->node, offset - rule->field.offset, &rule->tag) != rule->tag_value))
		return;
	for (uint64_t i = 0; i < step->count; i++) {
		struct pointer *pointer = visit_pointer(visit, offset + i * visit->graph->word_size);
		if (!pointer)
			continue;
		pointer->link = LINK_PLAIN;
		apply(visit->typer, rule, pointer->target, pointer_depth(visit->graph, visit->node, pointer),
		      visit_route(visit, rule->type));
	}
}

void hinted_label_objects(struct typer *typer)
{
	vector_each(rule, &typer->typing->rules) {
		uint32_t object =
			rule->hint->address ? heaps_object_at(typer->graph->heaps, rule->hint->address) : NO_OBJECT;
		if (object != NO_OBJECT)
			apply(typer, rule, object, rule->hint->address - typer->graph->objects->starts[object],
			      (struct route){NO_NODE});
	}
}

void hinted_report(const struct typing *typing)
{
	uint64_t fits = 0, misfits = 0;
	vector_each(rule, &typing->rules) {
		fits += rule->fits;
		misfits += rule->misfits;
		if (rule != vector_last(&typing->rules) && rule[1].hint == rule->hint) // a namesake of the record
			continue;
		AUTO_FREE char *count = string_format("%" PRIu64 " of %" PRIu64 " objects, which are too small",
		                                      misfits, misfits + fits);
		if (misfits)
			warn(typing, rule->hint, "does not fit ", count);
		else if (!fits)
			warn(typing, rule->hint, "applies to no object", "");
		fits = misfits = 0;
	}
}
