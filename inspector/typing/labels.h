// The table of labels, for those who write them.
#pragma once

#include "typing/typing.h"

/** "T" or "T[]". The typing owns the result. */
const char *label_name(struct typing *typing, struct type *type, enum form form);

/** The label's number. One without a name is named after its type. */
uint32_t typing_intern_label(struct typing *typing, struct label label);

/** The same, but 0 for a new label. */
uint32_t typing_find_label(const struct typing *typing, struct label label);

/** Gets the list ready for typing_used_part(). */
void typing_sort_partly_used(struct typing *typing);
