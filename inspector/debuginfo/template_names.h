// The names that compilers leave to the reader.
//
// With -gsimple-template-names, every instance of a template is called `vector`, and its arguments are only its
// children. In clang's type units, the class around a nested type has no name at all, only the signature of its
// definition. Both would make different types look like one.
#pragma once

#include "debuginfo/dwarf_index.h"

/** Gives each scope that is marked `is_name_partial` the name that the compiler would otherwise have written. */
void template_names_complete(struct dwarf_index *index);
