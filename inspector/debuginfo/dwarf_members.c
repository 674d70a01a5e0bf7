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

static bool is_reference(Dwarf_Die *member)
{
	Dwarf_Die type;
	return die_follow(member, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
	       (dwarf_tag(&type) == DW_TAG_reference_type || dwarf_tag(&type) == DW_TAG_rvalue_reference_type);
}

static struct member read_member(struct type_table *table, struct module *module, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	struct member member = {.name = name ? name : "", .type = die_type(table, module, die)};
	member.is_base = dwarf_tag(die) == DW_TAG_inheritance;
	member.is_borrowed = member.type->kind == TYPE_POINTER && is_reference(die);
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

// `alignas` may stand on the entry, or on a typedef on the way to its type. A SIMD vector is aligned to its size.
static void note_alignment(struct type *type, Dwarf_Die die)
{
	uint32_t *declared = &type->composition.declared_alignment;
	for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
		Dwarf_Word alignment = die_number(&die, DW_AT_alignment, 0);
		if (!alignment && dwarf_hasattr(&die, DW_AT_GNU_vector))
			dwarf_aggregate_size(&die, &alignment);
		if (alignment > *declared && alignment <= UINT32_MAX && !(alignment & (alignment - 1)) &&
		    type->size % alignment == 0)
			*declared = alignment;
		if (alignment || dwarf_hasattr(&die, DW_AT_byte_size) || dwarf_tag(&die) == DW_TAG_pointer_type ||
		    !die_follow(&die, DW_AT_type, &die) || is_record_tag(dwarf_tag(&die)))
			return;
	}
}

static void read_child(struct type_table *table, struct type *type, Dwarf_Die *child)
{
	int tag = dwarf_tag(child);
	if (tag == DW_TAG_variant_part) {
		read_variants(table, type, child);
	} else if (tag == DW_TAG_enumerator && dwarf_diename(child)) {
		uint64_t value = low_bits(die_number(child, DW_AT_const_value, 0), 8 * min_u64(type->size, 8));
		vector_push(&type->composition.enumerators,
		            (struct enumerator){.name = dwarf_diename(child), .value = value});
	} else if (tag == DW_TAG_inheritance || die_is_data_member(child)) {
		struct member member = read_member(table, type->origin.module, child);
		note_alignment(type, *child);
		if (member.type != type && (member.is_virtual_base || member.offset <= type->size))
			vector_push(&type->composition.members, member);
	}
}

const struct composition *type_composition(struct type_table *table, struct type *type)
{
	if (!type->is_composed && type->origin.entry && (type_is_record(type) || type->kind == TYPE_ENUM)) {
		Dwarf_Die die = die_at(type->origin.entry, type->origin.unit);
		note_alignment(type, die);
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
	die_children_each(child, &die) {
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter && left-- == 0)
			return die_type(table, type->origin.module, &child);
		Dwarf_Die packed;
		if (dwarf_tag(&child) != DW_TAG_GNU_template_parameter_pack || dwarf_child(&child, &packed) != 0)
			continue;
		do
			if (dwarf_tag(&packed) == DW_TAG_template_type_parameter && left-- == 0)
				return die_type(table, type->origin.module, &packed);
		while (dwarf_siblingof(&packed, &packed) == 0);
	}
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
