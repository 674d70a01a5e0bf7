#include "fields/field_value.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

void field_value_set(struct field_value *datum, enum field_value_kind kind, uint64_t number)
{
	datum->kind = kind;
	datum->number = number;
	datum->real = 0;
	datum->is_cut = datum->is_enumerator = false;
	if (datum->text.count)
		text_truncate(&datum->text, 0);
}

static void set_name(struct field_value *datum, const char *name)
{
	field_value_set(datum, VALUE_NAME, 0);
	text_add(&datum->text, name);
}

static void set_enumerator(struct field_value *datum, const char *name, uint64_t number)
{
	set_name(datum, name);
	datum->number = number;
	datum->is_enumerator = true;
}

static bool is_empty_record(struct values *values, struct type *type)
{
	return type_is_record(type) && (!type->size || !type_composition(values->types, type)->members.count);
}

bool type_find_part(struct type_table *types, struct type *outer, struct type *inner, struct member *ret)
{
	enum { MOST_SEARCHED = 64 };
	struct member queue[MOST_SEARCHED] = {{.name = "", .type = outer}};
	for (size_t next = 0, count = 1; next < count; next++) {
		*ret = queue[next];
		if (ret->type == inner)
			return true;
		members_each(member, types, ret->type) {
			if (count == MOST_SEARCHED || member->is_virtual_base)
				continue;
			queue[count] = *member;
			queue[count++].offset += ret->offset;
		}
	}
	return false;
}

static bool find_only_member(struct values *values, struct type *type, struct member *ret)
{
	unsigned count = 0;
	members_each(member, values->types, type) {
		if (is_empty_record(values, member->type))
			continue;
		*ret = *member;
		count++;
	}
	return count == 1 && !ret->is_virtual_base;
}

static bool find_argument(struct values *values, struct type *type, struct member *ret)
{
	struct type *argument =
		type->kind == TYPE_STRUCT && type_is_library(type) && !type_argument(values->types, type, 1)
			? type_argument(values->types, type, 0)
			: NULL;
	return argument && argument != type && argument->size && type_find_part(values->types, type, argument, ret);
}

bool member_unwrap(struct values *values, struct member *member)
{
	struct member inner;
	if (!type_is_record(member->type) || layout_of(values, member->type)->container ||
	    (!find_only_member(values, member->type, &inner) && !find_argument(values, member->type, &inner)))
		return false;
	inner.offset += member->offset;
	*member = inner;
	return true;
}

static void read_scalar(struct values *values, uint32_t node, const struct member *member, struct field_value *ret)
{
	struct type *type = member->type;
	uint64_t number = member_value(values->graph, node, 0, member);
	const char *enumerator = type->kind == TYPE_ENUM ? type_enumerator(values->types, type, number) : NULL;
	if (enumerator) {
		set_enumerator(ret, enumerator, number);
	} else if (type->kind == TYPE_FLOAT) {
		float narrow;
		memcpy(&narrow, &number, sizeof narrow);
		field_value_set(ret, VALUE_REAL, 0);
		ret->real = type->size == sizeof narrow ? narrow : as_double(number);
	} else if (type->kind == TYPE_POINTER) {
		field_value_set(ret, VALUE_ADDRESS, number);
	} else if ((type->kind == TYPE_BOOL || member->bit_size == 1) && number <= 1) {
		field_value_set(ret, VALUE_FLAG, number);
	} else if (type->is_signed) {
		field_value_set(ret, VALUE_SIGNED, sign_extend(number, member->bit_size ?: 8 * type->size));
	} else {
		field_value_set(ret, VALUE_UNSIGNED, number);
	}
}

// Gives the arm that is to be read next; or with a NULL type, none.
static struct member read_contents(struct values *values, const struct contents *contents, struct field_value *ret)
{
	struct member arm = contents->arm;
	if (contents->kind == CONTENTS_ELEMENTS && contents->has_length)
		field_value_set(ret, VALUE_LENGTH, contents->length);
	else if (contents->kind == CONTENTS_POINTER)
		field_value_set(ret, VALUE_ADDRESS, contents->address);
	else if (contents->kind == CONTENTS_ERASED && contents->entry)
		set_name(ret, contents->entry->name);
	if (contents->kind != CONTENTS_ARM || !arm.type)
		return (struct member){0};
	if (arm.type->language != LANGUAGE_RUST || (equal(arm.name, "Some") && member_unwrap(values, &arm)))
		return arm;
	if (!equal(arm.name, "None"))
		set_enumerator(ret, arm.name, arm.tag);
	return (struct member){0};
}

static bool read_text(struct values *values, struct typed_value value, size_t limit, struct field_value *ret)
{
	if (value.type->kind == TYPE_POINTER && !graph_word(values->graph, value.node, value.offset))
		return false;
	if (!value_text(values, value, limit, &ret->text, &ret->is_cut))
		return false;
	ret->kind = VALUE_TEXT;
	return true;
}

void field_value_read(struct values *values, uint32_t node, struct member member, size_t limit,
                      struct field_value *ret)
{
	field_value_set(ret, VALUE_NONE, 0);
	uint64_t span = graph_span(values->graph, node);
	for (unsigned depth = 0; member.type && depth < MAX_TYPE_DEPTH; depth++) {
		struct type *type = member.type;
		struct typed_value value = {.node = node, .offset = member.offset, .type = type};
		bool is_scalar = !type_is_record(type) && type->kind != TYPE_ARRAY && type->kind != TYPE_OPAQUE;
		if (member.offset >= span || (is_scalar && !member.bit_size && type->size > span - member.offset))
			return;
		if ((!is_scalar || type->kind == TYPE_POINTER) && read_text(values, value, limit, ret))
			return;
		struct contents contents;
		if (is_scalar) {
			if (type->size && type->size <= sizeof(uint64_t))
				read_scalar(values, node, &member, ret);
			return;
		}
		if (value_contents(values, value, &contents)) {
			member = read_contents(values, &contents, ret);
			ret->container = value;
			member.offset += value.offset;
		} else if (!member_unwrap(values, &member)) {
			uint64_t start = graph_start(values->graph, node);
			field_value_set(ret, start ? VALUE_ADDRESS : VALUE_NONE, start + member.offset);
			return;
		}
	}
}

static bool parse_quoted(const char *value, struct field_value *ret)
{
	value += value[0] == 'b' && value[1] == '\''; // Python's bytes
	const char *end = *value == '"' || *value == '\'' ? strrchr(value + 1, *value) : NULL;
	if (!end)
		return false;
	field_value_set(ret, VALUE_TEXT, 0);
	text_add_part(&ret->text, value + 1, end - value - 1);
	ret->is_cut = starts_with(end + 1, "...");
	return true;
}

static bool parse_number(const char *value, struct field_value *ret)
{
	if (!isdigit((unsigned char)value[*value == '-']))
		return false;
	char *end;
	errno = 0;
	uint64_t whole = *value == '-' ? (uint64_t)strtoll(value, &end, 10) : strtoull(value, &end, 10);
	if (!*end && !errno) {
		field_value_set(ret, *value == '-' ? VALUE_SIGNED : VALUE_UNSIGNED, whole);
		return true;
	}
	field_value_set(ret, VALUE_REAL, 0);
	ret->real = strtod(value, &end);
	return !*end;
}

void field_value_parse(const struct field *field, struct field_value *ret)
{
	const char *value = field->value ?: "", *arrow = starts_with(value, "0x") ? strstr(value, " -> ") : NULL;
	if (parse_quoted(arrow ? arrow + strlen(" -> ") : value, ret))
		return;
	if (starts_with(value, "0x"))
		field_value_set(ret, VALUE_ADDRESS, strtoull(value, NULL, 16));
	else if (strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0)
		field_value_set(ret, VALUE_FLAG, strcasecmp(value, "true") == 0);
	else if (!*value)
		field_value_set(ret, field->target ? VALUE_ADDRESS : VALUE_NONE, field->target);
	else if (!parse_number(value, ret))
		set_name(ret, value);
}

uint64_t field_value_hash(const struct field_value *datum)
{
	uint64_t bits = datum->number;
	if (datum->kind == VALUE_REAL)
		memcpy(&bits, &datum->real, sizeof bits);
	else if (datum->text.count)
		bits = hash_bytes(datum->text.items, datum->text.count) + datum->is_cut;
	return hash_pair(datum->kind, bits);
}

static void spell_address(const struct typing *typing, uint64_t address, struct text *ret)
{
	const struct heaps *heaps = typing->graph->heaps;
	uint32_t object = heaps_object_at(heaps, address);
	const struct symbol *symbol = object == NO_OBJECT ? program_symbol_at(heaps->program, address) : NULL;
	if (!address)
		text_add(ret, "NULL");
	else if (symbol && symbol->start == address)
		text_format(ret, "&%s", program_demangle(heaps->program, symbol->name));
	else
		text_format(ret, "0x%" PRIx64, address);
	if (object != NO_OBJECT && typing_label(typing, object)->name)
		text_format(ret, " -> %s%s", address == block_address(&heaps->objects, object) ? "" : "inside ",
		            typing_label(typing, object)->name);
}

void field_value_spell(const struct typing *typing, const struct field_value *datum, struct text *ret)
{
	switch (datum->kind) {
	case VALUE_NONE:
		return text_add(ret, "empty");
	case VALUE_SIGNED:
		return text_format(ret, "%" PRId64, (int64_t)datum->number);
	case VALUE_UNSIGNED:
		return text_format(ret, "%" PRIu64, datum->number);
	case VALUE_REAL:
		return text_format(ret, "%.15g", datum->real);
	case VALUE_FLAG:
		return text_add(ret, datum->number ? "true" : "false");
	case VALUE_NAME:
		return text_add(ret, text_string(&datum->text));
	case VALUE_TEXT:
		return text_format(ret, "\"%s\"%s", text_string(&datum->text),
		                   datum->is_cut || strlen(text_string(&datum->text)) < datum->text.count ? "..."
		                                                                                          : "");
	case VALUE_ADDRESS:
		return spell_address(typing, datum->number, ret);
	case VALUE_LENGTH:
		return text_format(ret, "%s element%s", human_count(datum->number).text, plural(datum->number));
	}
}
