// The cycles in unreachable memory, which are why counted references never let go of it.
#pragma once

#include "analysis/analysis.h"

/** The first cycle that begins in the part, if one of its pointers is a counted reference; else NULL. */
const struct cycle *counted_cycle_of(const struct structures *structures, uint32_t part);

/** Its fields, each named once however long the ring is: "Node.children > Node.parent". */
const char *cycle_name(struct analysis *analysis, const struct cycle *cycle, struct pool *pool);
