#include "debuginfo/die.h"

#include "base/text.h"

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *ret)
{
	Dwarf_Attribute value;
	return dwarf_attr_integrate(die, attribute, &value) && dwarf_formref_die(&value, ret);
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	return dwarf_attr(die, attribute, &value) && dwarf_formudata(&value, &number) == 0 ? number : otherwise;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

const char *die_symbol_name(Dwarf_Die *die)
{
	return die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name) ?: dwarf_diename(die);
}

Dwarf_Die die_definition(Dwarf_Die *die)
{
	Dwarf_Die definition;
	return dwarf_hasattr(die, DW_AT_signature) && die_follow(die, DW_AT_signature, &definition) ? definition
	                                                                                            : *die;
}

bool die_is_only_declared(Dwarf_Die *die)
{
	return dwarf_hasattr(die, DW_AT_declaration) && !dwarf_hasattr(die, DW_AT_byte_size);
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
	Dwarf_Die at = *die, next;
	Dwarf_Attribute value;
	for (int hops = 0; hops < 8; hops++, at = next)
		if ((!dwarf_attr(&at, DW_AT_abstract_origin, &value) &&
		     !dwarf_attr(&at, DW_AT_specification, &value)) ||
		    !dwarf_formref_die(&value, &next))
			break;
	return at;
}

bool die_is_data_member(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration) &&
	       !dwarf_hasattr(die, DW_AT_external);
}

uint64_t die_element_count(Dwarf_Die *range)
{
	return die_number(range, DW_AT_count, die_number(range, DW_AT_upper_bound, UINT64_MAX) + 1);
}

// dwarf_decl_file() aborts on a split unit in elfutils 0.188.
const char *die_file(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute value;
	Dwarf_Word number;
	Dwarf_Die unit;
	Dwarf_Files *files;
	size_t count;
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) != 0 ||
	    !dwarf_cu_die(value.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count) != 0 || number >= count)
		return NULL;
	const char *path = dwarf_filesrc(files, number, NULL, NULL);
	return path ? path_base(path) : NULL;
}
