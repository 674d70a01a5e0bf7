// Compressed debug sections, as every distribution's debug packages have them.
#pragma once

#include "debuginfo/elf_file.h"

/** A file that claims to grow by more than this factor is damaged. Real DWARF shrinks less than tenfold. */
enum { LARGEST_INFLATION = 64 };

/** Call it once for a file, before libdw opens it. What cannot be inflated here is left for libdw to try. */
void inflate_debug_sections(struct elf_file *const *files, size_t count);

/** Opens the ELF file of function symbols that Fedora and RHEL pack into .gnu_debugdata, if `file` has one. */
void inflate_mini_debuginfo(const struct elf_file *file, struct elf_file *ret);
