#include "values/rules.h"

#include "base/text.h"
#include "values/members.h"

static void warn(const struct type_table *types, const struct hint *hint, const char *what, const char *name)
{
	journal_warn(types->program->journal, "the hint '%s' %s%s", hint->text, what, name);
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

static bool find_target(struct type_table *types, struct rule *rule)
{
	const struct hint *hint = rule->hint;
	struct member member = {0};
	rule->type = types_find(types, hint->type);
	if (!rule->type) {
		warn(types, hint, "is not used: there is no type ", hint->type);
		return false;
	}
	if (hint->member && !type_find_path(types, rule->type, hint->member, &member)) {
		warn(types, hint, "is not used: its type has no member ", hint->member);
		return false;
	}
	rule->inset = member.offset;
	// A field's first star is the pointer itself.
	for (unsigned stars = hint->address || hint->is_array ? 0 : 1; stars < hint->stars; stars++)
		rule->type = type_pointer_to(types, rule->type);
	return true;
}

static void prepare_field_hint(struct type_table *types, struct rule rule, rule_vector *ret)
{
	const struct hint *hint = rule.hint;
	type_vector records = {0};
	types_find_all(types, hint->record, &records);
	size_t before = ret->count;
	vector_each(record, &records) {
		rule.record = *record;
		if (type_find_path(types, *record, hint->field, &rule.field) &&
		    (!hint->tag ||
		     (type_find_path(types, *record, hint->tag, &rule.tag) && find_tag_value(types, &rule))))
			vector_push(ret, rule);
	}
	if (ret->count == before)
		warn(types, hint,
		     records.count ? "is not used: there is no such field or tag in "
		                   : "is not used: there is no type ",
		     hint->record);
	vector_free(&records);
}

void rules_find(struct type_table *types, const struct hints *hints, rule_vector *ret)
{
	for (size_t i = 0; hints && i < hints->list.count; i++) {
		struct rule rule = {.hint = &hints->list.items[i]};
		if (rule.hint->body || !find_target(types, &rule))
			continue;
		if (rule.hint->address)
			vector_push(ret, rule);
		else
			prepare_field_hint(types, rule, ret);
	}
}
