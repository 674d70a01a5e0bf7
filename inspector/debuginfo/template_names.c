#include "debuginfo/template_names.h"

#include "base/text.h"

#include <inttypes.h>

/** Arguments that repeat arguments make names grow exponentially. A longer one has a hash for its arguments. */
enum { LONGEST_NAME = 8192 };

static const char *complete_name(struct dwarf_index *index, uint32_t number, unsigned depth);
static void add_type_of(struct dwarf_index *index, struct text *out, Dwarf_Die *holder, unsigned depth);

static void add_scope_name(struct dwarf_index *index, struct text *out, uint32_t number, unsigned depth)
{
	const struct scope *scope = &index->scopes.items[number];
	if (scope->owner && depth < MAX_TYPE_DEPTH) {
		add_scope_name(index, out, scope->owner, depth + 1);
		text_add(out, "::");
	}
	text_add(out, complete_name(index, number, depth + 1) ?: scope_placeholder(scope->tag));
}

static void add_named_type(struct dwarf_index *index, struct text *out, Dwarf_Die *die, unsigned depth)
{
	Dwarf_Die definition = die_definition(die);
	uint32_t number = dwarf_index_scope_of(index, &definition);
	if (number)
		add_scope_name(index, out, number, depth);
	else
		text_add(out, dwarf_diename(&definition) ?: "?");
}

static void prepend(struct text *text, const char *prefix)
{
	AUTO_FREE char *rest = string_copy(text_string(text));
	text_truncate(text, 0);
	text_format(text, "%s%s", prefix, rest);
}

// The `(*)` of `int (*)[4]` and of `void (*)(int)`.
static void enclose_pointer(struct text *declarator)
{
	if (declarator->count && declarator->items[0] != '[') {
		prepend(declarator, "(");
		text_add(declarator, ")");
	}
}

static void add_parameters(struct dwarf_index *index, struct text *out, Dwarf_Die *function, unsigned depth)
{
	const char *separator = "";
	text_add(out, "(");
	die_children_each(parameter, function) {
		if (dwarf_hasattr(&parameter, DW_AT_artificial) || out->count > LONGEST_NAME)
			continue;
		text_add(out, separator);
		separator = ", ";
		if (dwarf_tag(&parameter) == DW_TAG_unspecified_parameters)
			text_add(out, "...");
		else // a long step, so that callbacks that take callbacks soon run out of depth
			add_type_of(index, out, &parameter, depth + MAX_TYPE_DEPTH / 8);
	}
	text_add(out, ")");
}

// Adds what the entry does to the type under it: `*`, `const`, `[4]`. False if it is a named type.
static bool extend_declarator(struct dwarf_index *index, struct text *declarator, Dwarf_Die *die, unsigned depth)
{
	AUTO_TEXT class = {0};
	Dwarf_Die containing;
	switch (dwarf_tag(die)) {
	case DW_TAG_pointer_type:
		prepend(declarator, "*");
		return true;
	case DW_TAG_reference_type:
		prepend(declarator, "&");
		return true;
	case DW_TAG_rvalue_reference_type:
		prepend(declarator, "&&");
		return true;
	case DW_TAG_const_type:
		prepend(declarator, " const");
		return true;
	case DW_TAG_volatile_type:
		prepend(declarator, " volatile");
		return true;
	case DW_TAG_ptr_to_member_type:
		if (die_follow(die, DW_AT_containing_type, &containing))
			add_named_type(index, &class, &containing, depth);
		text_add(&class, "::*");
		prepend(declarator, class.items);
		return true;
	case DW_TAG_array_type:
		enclose_pointer(declarator);
		die_children_each(range, die)
			text_format(declarator, "[%.0" PRIu64 "]", die_element_count(&range));
		return true;
	case DW_TAG_subroutine_type:
		enclose_pointer(declarator);
		add_parameters(index, declarator, die, depth);
		return true;
	default:
		return dwarf_tag(die) == DW_TAG_typedef;
	}
}

static void add_type_of(struct dwarf_index *index, struct text *out, Dwarf_Die *holder, unsigned depth)
{
	AUTO_TEXT declarator = {0};
	Dwarf_Die die = *holder;
	bool has_type = false;
	while (depth++ < MAX_TYPE_DEPTH && (has_type = die_follow(&die, DW_AT_type, &die)) &&
	       extend_declarator(index, &declarator, &die, depth))
		;
	if (has_type)
		add_named_type(index, out, &die, depth);
	else
		text_add(out, "void");
	if (declarator.count)
		text_format(out, " %s", declarator.items);
}

static void add_value(struct dwarf_index *index, struct text *out, Dwarf_Die *parameter, unsigned depth)
{
	Dwarf_Die type = {0};
	bool has_type = die_follow(parameter, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0;
	uint64_t value = die_number(parameter, DW_AT_const_value, 0),
		 encoding = has_type ? die_number(&type, DW_AT_encoding, 0) : 0;
	if (has_type && dwarf_tag(&type) == DW_TAG_enumeration_type) {
		text_add(out, "(");
		add_named_type(index, out, &type, depth);
		text_add(out, ")");
	}
	if (encoding == DW_ATE_boolean)
		text_add(out, value ? "true" : "false");
	else
		text_format(out, encoding == DW_ATE_unsigned ? "%" PRIu64 : "%" PRId64, value);
}

static void add_arguments(struct dwarf_index *index, struct text *out, Dwarf_Die *parent, unsigned depth)
{
	die_children_each(child, parent) {
		int tag = dwarf_tag(&child);
		if (!is_template_parameter_tag(tag) || depth > MAX_TYPE_DEPTH)
			continue;
		if (tag == DW_TAG_GNU_template_parameter_pack) {
			add_arguments(index, out, &child, depth + 1);
			continue;
		}
		text_add(out, out->items[out->count - 1] == '<' ? "" : ", ");
		if (tag == DW_TAG_template_type_parameter)
			add_type_of(index, out, &child, depth);
		else if (tag == DW_TAG_template_value_parameter)
			add_value(index, out, &child, depth);
		else
			text_add(out, die_string(&child, DW_AT_GNU_template_name) ?: "?");
	}
}

static const char *complete_name(struct dwarf_index *index, uint32_t number, unsigned depth)
{
	struct scope *scope = &index->scopes.items[number];
	if (!scope->is_name_partial || depth > MAX_TYPE_DEPTH)
		return scope->name;
	scope->is_name_partial = false;
	Dwarf_Die die = scope_die(scope), definition = die_definition(&die);
	if (definition.addr != die.addr) {
		const char *name = complete_name(index, dwarf_index_scope_of(index, &definition), depth + 1);
		return scope->name = name ?: scope->name;
	}
	if (!scope->name)
		return NULL;
	AUTO_TEXT name = {0};
	text_format(&name, "%s<", scope->name);
	add_arguments(index, &name, &die, depth + 1);
	if (name.count > LONGEST_NAME) {
		uint64_t hash = hash_bytes(name.items, name.count);
		text_truncate(&name, strlen(scope->name));
		text_format(&name, "<...%" PRIx64, hash);
	}
	text_add(&name, ">");
	return scope->name = pool_intern(&index->pool, name.items);
}

void template_names_complete(struct dwarf_index *index)
{
	for (uint32_t number = 0; number < index->scopes.count; number++)
		complete_name(index, number, 0);
}
