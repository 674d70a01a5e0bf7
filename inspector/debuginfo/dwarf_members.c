// What a type from DWARF is made of: members, enumerators, template arguments.
#include "debuginfo/dwarf_index.h"
#include "debuginfo/type_names.h"

// Old compilers give an offset as an expression. A virtual base's subtracts a constant from the vtable pointer.
static void read_offset(Dwarf_Die *die, struct member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    dwarf_formudata(&attribute, &member->offset) == 0 ||
	    dwarf_getlocation(&attribute, &operations, &count) != 0 || !count)
		return;
	member->is_virtual_base = count > 2;
	const Dwarf_Op *constant = &operations[member->is_virtual_base ? 2 : 0];
	bool is_literal = constant->atom >= DW_OP_lit0 && constant->atom <= DW_OP_lit31;
	member->offset = is_literal ? (uint64_t)(constant->atom - DW_OP_lit0) : constant->number;
}

static struct member read_member(struct type_table *table, struct module *module, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct member member = {name ? name : "", die_type(table, module, die)};
	member.is_base = dwarf_tag(die) == DW_TAG_inheritance;
	read_offset(die, &member);
	uint64_t bits = die_number(die, DW_AT_bit_size, 0);
	if (!bits || bits > 64)
		return member;
	uint64_t first_bit = 8 * member.offset + die_number(die, DW_AT_data_bit_offset, 0);
	if (dwarf_hasattr(die, DW_AT_bit_offset)) // counted from the other end of its unit
		first_bit += 8 * die_number(die, DW_AT_byte_size, member.type->size) - bits -
		             die_number(die, DW_AT_bit_offset, 0);
	member.offset = first_bit / 8;
	member.bit_offset = first_bit % 8;
	member.bit_size = bits;
	return member;
}

static void read_variants(struct type_table *table, struct type *type, Dwarf_Die *part)
{
	struct composition *composition = &type->composition;
	composition->has_variants = true;
	Dwarf_Die discriminant;
	if (die_follow(part, DW_AT_discr, &discriminant))
		composition->discriminant = read_member(table, type->origin.module, &discriminant);
	unsigned bits = composition->discriminant.type ? 8 * composition->discriminant.type->size : 0;
	die_children_each(variant, part) {
		Dwarf_Die arm;
		if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &arm) != 0)
			continue;
		struct member *member =
			vector_push(&composition->members, read_member(table, type->origin.module, &arm));
		member->has_tag = dwarf_hasattr(&variant, DW_AT_discr_value);
		member->tag = low_bits(die_number(&variant, DW_AT_discr_value, 0), bits);
	}
}

static void read_child(struct type_table *table, struct type *type, Dwarf_Die *child)
{
	int tag = dwarf_tag(child);
	if (tag == DW_TAG_variant_part) {
		read_variants(table, type, child);
	} else if (tag == DW_TAG_enumerator && dwarf_diename(child)) {
		uint64_t value = low_bits(die_number(child, DW_AT_const_value, 0), 8 * min_u64(type->size, 8));
		vector_push(&type->composition.enumerators, (struct enumerator){dwarf_diename(child), value});
	} else if (tag == DW_TAG_inheritance || die_is_data_member(child)) {
		struct member member = read_member(table, type->origin.module, child);
		if (member.type != type && (member.is_virtual_base || member.offset <= type->size))
			vector_push(&type->composition.members, member);
	}
}

const struct composition *type_composition(struct type_table *table, struct type *type)
{
	if (!type->is_composed && type->origin.entry && (type_is_record(type) || type->kind == TYPE_ENUM)) {
		Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
		die_children_each(child, &die)
			read_child(table, type, &child);
	}
	type->is_composed = true;
	return &type->composition;
}

struct type *type_argument(struct type_table *table, struct type *type, unsigned index)
{
	if (!type->origin.entry)
		return NULL;
	Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
	unsigned left = index;
	die_children_each(child, &die)
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter && left-- == 0)
			return die_type(table, type->origin.module, &child);
	AUTO_TEXT name = {0}; // gcc leaves the arguments out of some instances
	return name_argument(type->name, index, &name) ? types_find(table, text_string(&name)) : NULL;
}

const char *origin_file(const struct origin *origin)
{
	if (!origin->entry)
		return NULL;
	Dwarf_Die die = die_at(origin->entry, origin->unit), unit;
	const char *file = die_file(&die, DW_AT_decl_file);
	if (file || !dwarf_diecu(&die, &unit, NULL, NULL) || !dwarf_diename(&unit))
		return file;
	return path_base(dwarf_diename(&unit));
}
