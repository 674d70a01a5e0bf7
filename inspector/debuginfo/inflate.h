// Compressed debug sections, as every distribution's debug packages have them.
#pragma once

#include "debuginfo/elf_file.h"

/** Call it once for a file, before libdw opens it. What cannot be inflated here is left for libdw to try. */
void inflate_debug_sections(struct elf_file *const *files, size_t count);
