#include "debuginfo/code_types.h"

#include "base/text.h"
#include "debuginfo/dwarf_index.h"
#include "debuginfo/type_names.h"

enum { MAX_VISITED_RECORDS = 256 };

struct type *program_function_argument(struct program *program, uint64_t address, unsigned index)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	if (!module)
		return NULL;
	Dwarf_Die listings[] = {die, die_declaration(&die)};
	for (size_t i = 0; i < LENGTH(listings); i++) {
		unsigned left = index;
		die_children_each(child, &listings[i])
			if (dwarf_tag(&child) == DW_TAG_template_type_parameter && left-- == 0)
				return die_type(&program->types, module, &child);
	}
	return NULL;
}

// gcc passes the frame as a parameter, and clang keeps it as a variable.
struct type *program_coroutine_frame(struct program *program, uint64_t address)
{
	Dwarf_Die die;
	struct module *module = program_function_at(program, address, &die);
	if (!module)
		return NULL;
	die_children_each(child, &die) {
		const char *name = dwarf_diename(&child);
		if (!equal(name, "frame_ptr") && !equal(name, "__coro_frame"))
			continue;
		struct type *type = die_type(&program->types, module, &child);
		type = type->kind == TYPE_POINTER ? type->target : type;
		struct member first;
		bool is_frame = type->kind == TYPE_STRUCT &&
		                (type_find_member(&program->types, type, "_Coro_resume_fn", &first) ||
		                 type_find_member(&program->types, type, "__resume_fn", &first));
		if (is_frame)
			return type;
	}
	return NULL;
}

static bool takes_own_class(struct type_table *table, const struct type *class, Dwarf_Die *function)
{
	unsigned count = 0;
	bool is_own = false;
	die_children_each(child, function) {
		Dwarf_Die type;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || dwarf_hasattr(&child, DW_AT_artificial))
			continue;
		count++;
		is_own = die_follow(&child, DW_AT_type, &type) && dwarf_tag(&type) != DW_TAG_pointer_type &&
		         die_type(table, class->origin.module, &child)->target == class;
	}
	return count == 1 && is_own;
}

static bool has_own_special_function(struct type_table *table, const struct type *class)
{
	size_t length;
	const char *stem = name_stem(class->name, &length);
	Dwarf_Die die = die_at(class->origin.entry, class->origin.unit);
	die_children_each(child, &die) {
		const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
		if (!name || dwarf_hasattr(&child, DW_AT_artificial) || dwarf_hasattr(&child, DW_AT_deleted) ||
		    die_number(&child, DW_AT_defaulted, DW_DEFAULTED_no) == DW_DEFAULTED_in_class)
			continue;
		bool is_constructor = strlen(name) == length && strncmp(name, stem, length) == 0;
		if (*name == '~' ||
		    ((is_constructor || equal(name, "operator=")) && takes_own_class(table, class, &child)))
			return true;
	}
	return false;
}

static bool is_trivial(struct type_table *table, struct type *type, unsigned *budget)
{
	while (type->kind == TYPE_ARRAY)
		type = type->target;
	if (!type_is_record(type))
		return type->kind != TYPE_OPAQUE;
	if (!*budget || !type->origin.entry)
		return false;
	--*budget;
	// clang says how the class is passed, which comes to the same, and does not mark defaulted functions.
	Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
	if (dwarf_hasattr(&die, DW_AT_calling_convention))
		return die_number(&die, DW_AT_calling_convention, 0) == DW_CC_pass_by_value;
	members_each(member, table, type)
		if (starts_with(member->name, "_vptr") || !is_trivial(table, member->type, budget))
			return false;
	return !has_own_special_function(table, type);
}

bool type_is_trivially_copyable(struct type_table *table, struct type *type)
{
	unsigned budget = MAX_VISITED_RECORDS;
	return is_trivial(table, type, &budget);
}
