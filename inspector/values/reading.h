// What the two halves of the reader share: reader.c takes the steps, and read_clauses.c follows descriptions.
#pragma once

#include "values/reader.h"

/** Reads values that lie in the node being read, with a link to impose on their pointers. */
void read_in_place(struct reading *reading, struct value_run run);

/** `offset` is that of the value which has the clause. */
void read_clause(struct reading *reading, const struct clause *clause, uint64_t offset);
