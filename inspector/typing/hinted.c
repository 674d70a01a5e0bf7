#include "typing/hinted.h"

#include "base/text.h"

#include <inttypes.h>

static void warn(const struct typing *typing, const struct hint *hint, const char *what, const char *name)
{
	journal_warn(typing->graph->heaps->program->journal, "the hint '%s' %s%s", hint->text, what, name);
}

static void apply(struct typer *typer, const struct rule *rule, uint32_t object, uint64_t depth, struct route route)
{
	const struct label *old = typing_label(typer->typing, object);
	if (old->evidence == EVIDENCE_HINT || old->form == FORM_RUNTIME)
		return;
	struct rule_use *use = &typer->rule_uses[rule - typer->typing->values->rules.items];
	const struct layout *layout = layout_of(typer->typing->values, rule->type);
	uint64_t offset = depth - rule->inset < layout->alignment ? 0 : depth - rule->inset;
	struct room room = typer_room(typer, object, offset);
	if (depth < rule->inset || layout->least_size > room.most || !rule->type->size) {
		use->misfits++;
		return;
	}
	use->fits++;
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

void hinted_follow(struct visit *visit, const struct pointer_field *field)
{
	const struct rule *rule = field->step->rule;
	if (!rule->hint->root || is_under(visit->graph, visit->route.root, rule->hint->root))
		apply(visit->typer, rule, field->pointer->target,
		      pointer_depth(visit->graph, field->node, field->pointer), visit_route(visit, rule->type));
}

void hinted_label_objects(struct typer *typer)
{
	typer->rule_uses = NEW_ARRAY(struct rule_use, typer->typing->values->rules.count);
	vector_each(rule, &typer->typing->values->rules) {
		uint32_t object =
			rule->hint->address ? heaps_object_at(typer->graph->heaps, rule->hint->address) : NO_OBJECT;
		if (object != NO_OBJECT)
			apply(typer, rule, object, rule->hint->address - typer->graph->objects->starts[object],
			      (struct route){NO_NODE});
	}
}

void hinted_report(const struct typer *typer)
{
	const struct typing *typing = typer->typing;
	const struct rule_use *use = typer->rule_uses;
	uint64_t fits = 0, misfits = 0;
	vector_each(rule, &typing->values->rules) {
		fits += use->fits;
		misfits += use++->misfits;
		if (rule != vector_last(&typing->values->rules) &&
		    rule[1].hint == rule->hint) // a namesake of the record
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
