// The class behind a C++ vtable. No DWARF is needed for that.
#pragma once

#include "debuginfo/program.h"

/** The name of the class whose objects begin with that pointer; or NULL. The program owns it. */
const char *program_vtable_class(struct program *program, uint64_t vtable);
