// Which variable is in which field of a module's block.
#pragma once

#include "heapwalkers/ocaml/types/scopes.h"

typedef VECTOR(struct scoped_item) item_vector;

/** Appends the members that the scope's signature gives a field, in their order. */
void slots_exported(struct catalog *catalog, struct scope *scope, item_vector *ret);

/**
 * Appends to a native unit's exported members those that follow them in its block of `size` fields.
 * Appends nothing without a .cmt that fits.
 */
void slots_hidden(struct catalog *catalog, struct ocaml_unit *unit, uint64_t size, item_vector *ret);
