#include "typing/writing/hinted.h"

#include "base/text.h"

#include <inttypes.h>

static void warn(const struct typing *typing, const struct hint *hint, const char *what, const char *name)
{
	journal_warn(typing->graph->heaps->program->journal, "the hint '%s' %s%s", hint->text, what, name);
}

/** A hint names the type. Whether the block has one or an array is weighed as for a declaration. */
static struct candidate arrange(struct weigher *weigher, const struct rule *rule, uint32_t object, uint64_t offset)
{
	struct subject subject = {.fact_count = 1};
	subject.facts[0] =
		(struct fact){.type = rule->type, .offset = offset, .holder = NO_NODE, .claim = CLAIM_DECLARED};
	sample_open(weigher->typing->graph, object, &subject.sample);
	struct candidate value = candidate_value(weigher->catalog, &subject.sample, rule->type, offset);
	struct candidate array = candidate_array(weigher->catalog, &subject.sample, rule->type, offset);
	const struct circumstances none = {0};
	bool is_array = rule->hint->is_array || !value.form ||
	                (offset + 2 * rule->type->size <= subject.sample.most &&
	                 (!type_is_record(rule->type) ||
	                  (array.form && weigh_block(weigher, &array, &subject, &none).bits >
	                                         weigh_block(weigher, &value, &subject, &none).bits)));
	return is_array ? (struct candidate){.type = rule->type,
	                                     .form = FORM_ARRAY,
	                                     .offset = offset % rule->type->size}
	                : value;
}

static void apply(struct hinted *hinted, const struct rule *rule, uint32_t object, uint64_t depth,
                  struct route route)
{
	struct typing *typing = hinted->writer->typing;
	const struct label *old = typing_label(typing, object);
	if (old->evidence == EVIDENCE_HINT || old->form == FORM_RUNTIME)
		return;
	struct rule_use *use = &hinted->uses[rule - typing->values->rules.items];
	const struct outline *outline = catalog_outline(hinted->writer->weigher->catalog, rule->type);
	uint64_t offset = depth - rule->inset < outline->alignment ? 0 : depth - rule->inset;
	if (depth < rule->inset || offset + outline->least_size > graph_span(typing->graph, object) ||
	    !rule->type->size) {
		use->misfits++;
		return;
	}
	use->fits++;
	struct candidate candidate = arrange(hinted->writer->weigher, rule, object, offset);
	struct label label = {.type = rule->type,
	                      .form = candidate.form,
	                      .evidence = EVIDENCE_HINT,
	                      .offset = candidate.offset,
	                      .reason = "a hint says so",
	                      .is_certain = true};
	writer_label(hinted->writer, object, typing_intern_label(typing, label), route);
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

void hinted_follow(struct hinted *hinted, const struct pointer_field *field, struct route route)
{
	const struct graph *graph = hinted->writer->typing->graph;
	const struct rule *rule = field->step->rule;
	if (field->pointer && (!rule->hint->root || is_under(graph, route.root, rule->hint->root)))
		apply(hinted, rule, field->pointer->target, pointer_depth(graph, field->node, field->pointer),
		      route);
}

void hinted_begin(struct hinted *hinted, struct writer *writer)
{
	const struct graph *graph = writer->typing->graph;
	const rule_vector *rules = &writer->typing->values->rules;
	*hinted = (struct hinted){.writer = writer, .uses = NEW_ARRAY(struct rule_use, rules->count)};
	vector_each(rule, rules) {
		uint32_t object =
			rule->hint->address ? heaps_object_at(graph->heaps, rule->hint->address) : NO_OBJECT;
		if (object != NO_OBJECT)
			apply(hinted, rule, object, rule->hint->address - block_start(graph->objects, object),
			      (struct route){.root = NO_NODE});
	}
}

void hinted_end(struct hinted *hinted)
{
	const struct typing *typing = hinted->writer->typing;
	const struct rule_use *use = hinted->uses;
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
	free(hinted->uses);
}
