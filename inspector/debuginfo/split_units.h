// Split DWARF: the binary has a skeleton of each unit, and the rest is in a .dwo file.
//
// libdw opens those files itself, but reads only the first section of each name. With -fdebug-types-section, gcc
// gives every type a section of its own. For such a file we make one in memory whose sections are joined.
#pragma once

#include "debuginfo/die.h"
#include "debuginfo/program.h"

struct joined_dwo {
	struct elf_file file;
	Elf *joined;
	Dwarf *dwarf;
	struct pool pool;
};

typedef VECTOR(struct joined_dwo) joined_dwo_vector;

/**
 * The DWARF that the skeleton stands for, or NULL. `split` is what libdw found, and may be zeroed. A file that
 * had to be joined is appended to `opened`.
 */
Dwarf *split_units_open(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split, joined_dwo_vector *opened);
void split_units_close(joined_dwo_vector *opened);
