// The classes of C++ objects, by their vtable pointers. No DWARF is needed for a name.
#pragma once

#include "values/layout.h"

/** Set `values`, and zero the rest. */
struct vtables {
	struct values *values;
	struct map classes; // by vtable
};

/** The class of which a whole instance begins at that offset, and fits in the object; or NULL. */
struct type *vtables_class_at(struct vtables *vtables, uint32_t object, uint64_t offset);

void vtables_free(struct vtables *vtables);
