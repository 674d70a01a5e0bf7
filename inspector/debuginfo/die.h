// Reading single entries of DWARF.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#define die_children_each(child, parent)                                                                           \
	for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more_;                \
	     more_ = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

static inline Dwarf_Die die_at(void *entry, void *unit)
{
	return (Dwarf_Die){.addr = entry, .cu = unit};
}

static inline bool is_record_tag(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static inline bool is_template_parameter_tag(int tag)
{
	return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
	       tag == DW_TAG_GNU_template_template_param || tag == DW_TAG_GNU_template_parameter_pack;
}

/** Follows a reference, also one that the entry inherits. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *ret);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
const char *die_string(Dwarf_Die *die, unsigned attribute);
/** The name of a variable's symbol; or NULL. */
const char *die_symbol_name(Dwarf_Die *die);

/** The entry in a type unit that this one stands for; else itself. */
Dwarf_Die die_definition(Dwarf_Die *die);
/** Of a struct, a union or an enum: the unit knows only its name. */
bool die_is_only_declared(Dwarf_Die *die);

/** The entry that first declared this one, and that lies in the scope of its name. */
Dwarf_Die die_declaration(Dwarf_Die *die);

/** Not a static one. */
bool die_is_data_member(Dwarf_Die *die);
/** Of one dimension of an array; 0 if it is open. */
uint64_t die_element_count(Dwarf_Die *range);
/** The source file that the attribute numbers, without its folder; or NULL. */
const char *die_file(Dwarf_Die *die, unsigned attribute);
