#include "values/contents.h"

#include "values/forms.h"

static void take_array(const struct clause *clause, struct evaluation *evaluation, struct contents *ret)
{
	struct slots slots;
	if (clause->is_index || ret->has_length || !clause_slots(clause, evaluation, &slots))
		return;
	ret->kind = clause->is_text ? CONTENTS_TEXT : CONTENTS_ELEMENTS;
	ret->entry = clause->type;
	ret->has_length = true;
	ret->length = clause_length(clause, evaluation, &slots);
	ret->capacity = clause->form == CLAUSE_ARRAY && clause->capacity ? slots.capacity : 0;
	ret->address = slots.first + slots.from * clause->type->size;
	ret->is_contiguous =
		clause->form == CLAUSE_ARRAY && !clause->where && slots.from + slots.length <= slots.capacity;
}

static void take_value(const struct clause *clause, struct evaluation *evaluation, struct contents *ret)
{
	uint64_t address = evaluate(evaluation, clause->subject);
	if (clause->may_dangle && ret->kind)
		return;
	if (clause->type->kind == TYPE_POINTER && (clause->link != LINK_PLAIN || !clause->condition)) {
		ret->kind = CONTENTS_POINTER;
		ret->entry = clause->type->target;
		ret->address = evaluation_word(evaluation, address);
	} else if (!clause->may_dangle) {
		ret->kind = CONTENTS_ARM;
		ret->entry = clause->type;
		ret->arm =
			(struct member){.name = "set", .type = clause->type, .offset = address - evaluation->self};
	}
}

static void take_choice(const struct clause *clause, struct evaluation *evaluation, struct contents *ret)
{
	const struct member *arm = clause_arm(clause, evaluation);
	ret->kind = CONTENTS_ARM;
	if (!arm)
		return;
	ret->entry = arm->type;
	ret->arm = *arm;
	ret->arm.offset += evaluate(evaluation, clause->subject) - evaluation->self;
}

static void take_erased(struct values *values, const struct clause *clause, struct evaluation *evaluation,
                        struct contents *ret)
{
	struct erased erased;
	ret->kind = CONTENTS_ERASED;
	if (!clause_erased(values, clause, evaluation, &erased))
		return;
	uint64_t address = evaluate(evaluation, clause->subject);
	ret->entry = erased.type;
	if (erased.is_in_place)
		ret->arm =
			(struct member){.name = "set", .type = erased.type, .offset = address - evaluation->self};
	else
		ret->address = evaluation_word(evaluation, address);
}

static void take_clause(struct values *values, const struct clause *clause, struct evaluation *evaluation,
                        struct contents *ret)
{
	if (!clause_holds(clause, evaluation))
		ret->kind = !ret->kind && clause->form == CLAUSE_VALUE ? CONTENTS_ARM : ret->kind;
	else if (clause->form == CLAUSE_ARRAY || clause->form == CLAUSE_BLOCKS)
		take_array(clause, evaluation, ret);
	else if (clause->form == CLAUSE_VALUE && !ret->has_length)
		take_value(clause, evaluation, ret);
	else if (clause->form == CLAUSE_CHOICE)
		take_choice(clause, evaluation, ret);
	else if (clause->form == CLAUSE_ERASED)
		take_erased(values, clause, evaluation, ret);
}

bool value_contents(struct values *values, struct typed_value value, struct contents *ret)
{
	const struct container *container = layout_of(values, value.type)->container;
	*ret = (struct contents){0};
	if (!container)
		return false;
	struct evaluation evaluation = evaluation_begin(values->graph, value.node, value.offset);
	vector_each(clause, &container->clauses)
		take_clause(values, clause, &evaluation, ret);
	evaluation.has_failed = false;
	if (container->entry) {
		ret->kind = CONTENTS_ELEMENTS;
		ret->entry = container->entry;
		ret->arm.type = NULL;
	}
	if (container->length) {
		ret->length = evaluate(&evaluation, container->length);
		ret->has_length = !evaluation.has_failed && (int64_t)ret->length >= 0;
		ret->length = ret->has_length ? ret->length : 0;
	}
	if (container->owners && ret->address)
		ret->owners = evaluate(&evaluation, container->owners);
	return true;
}

/** A length of UINT64_MAX means up to a zero. Tells whether the limit cut the text short. */
static bool add_characters(struct evaluation *evaluation, const struct contents *text, bool ends_at_zero,
                           size_t limit, struct text *ret)
{
	uint64_t size = min_u64(text->entry->size, sizeof(uint32_t));
	size_t start = ret->count;
	for (uint64_t i = 0; i < text->length; i++) {
		uint32_t code = 0, low = 0;
		if (!evaluation_read(evaluation, text->address + i * size, &code, size) || (ends_at_zero && !code))
			break;
		if (size == 2 && code >> 10 == 0x36 &&
		    evaluation_read(evaluation, text->address + ++i * size, &low, size))
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)); // UTF-16's surrogates
		if (size == 1)
			text_add_part(ret, (const char *)&code, 1);
		else
			text_add_code_point(ret, code);
		if (text_cut(ret, start + limit))
			return true;
	}
	return false;
}

bool value_text(struct values *values, struct typed_value value, size_t limit, struct text *ret, bool *is_cut)
{
	struct evaluation evaluation = evaluation_begin(values->graph, value.node, value.offset);
	struct contents text;
	const struct type *type = value.type;
	bool is_of_c = type->target && type->target->kind == TYPE_CHAR;
	if (is_of_c && type->kind == TYPE_POINTER)
		text = (struct contents){.entry = type->target,
		                         .length = UINT64_MAX,
		                         .address = evaluation_word(&evaluation, evaluation.self)};
	else if (is_of_c)
		text = (struct contents){.entry = type->target,
		                         .length = type->count > 1 ? type->count
		                                                   : evaluation.bounds.end - evaluation.self,
		                         .address = evaluation.self};
	else if (!value_contents(values, value, &text) || text.kind != CONTENTS_TEXT || !text.entry->size)
		return false;
	bool has_more = add_characters(&evaluation, &text, is_of_c, limit, ret);
	if (is_cut)
		*is_cut = has_more;
	return true;
}

/** Moves *value to its part that has the offset. False if it has none. */
static bool descend(struct values *values, const struct contents *contents, uint64_t offset,
                    struct typed_value *value)
{
	struct type *type = value->type;
	uint64_t inset = offset - value->offset;
	struct member part = contents->arm;
	if (type->kind == TYPE_ARRAY && type->target->size)
		part = (struct member){.type = type->target, .offset = inset - inset % type->target->size};
	if (!layout_of(values, type)->is_closed && type->kind == TYPE_STRUCT)
		members_each(member, values->types, type)
			if (!member->is_virtual_base && inset - member->offset < member->type->size &&
			    layout_of(values, member->type)->steps.count)
				part = *member;
	if (type->kind == TYPE_UNION && union_only_arm(values->types, type))
		part = *union_only_arm(values->types, type);
	if (!part.type || inset - part.offset >= part.type->size)
		return false;
	value->type = part.type;
	value->offset += part.offset;
	return true;
}

/** Whether a clause about elements has the word at that offset in the record for its subject. */
static bool has_array_at(const struct container *container, uint64_t offset)
{
	vector_each(clause, &container->clauses)
		if (clause->form >= CLAUSE_ARRAY && clause_is_on_member(clause) &&
		    clause->subject->number == offset)
			return true;
	return false;
}

bool value_container_at(struct values *values, struct typed_value value, uint64_t offset, struct typed_value *ret)
{
	bool is_found = false;
	struct contents contents;
	unsigned depth = 0;
	do {
		const struct layout *layout = layout_of(values, value.type);
		value_contents(values, value, &contents);
		if ((contents.kind == CONTENTS_ELEMENTS || contents.kind == CONTENTS_TEXT) && !layout->is_storage &&
		    (layout->is_closed || has_array_at(layout->container, offset - value.offset))) {
			*ret = value;
			is_found = true;
		}
	} while (++depth < MAX_TYPE_DEPTH && descend(values, &contents, offset, &value));
	return is_found;
}
