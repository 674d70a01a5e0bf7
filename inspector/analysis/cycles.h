// The cycles in unreachable memory, which are why counted references never let go of it.
#pragma once

#include "analysis/analysis.h"

/** Whether one of its pointers is a counted reference. */
bool cycle_is_counted(const struct ownership *ownership, const struct cycle *cycle);

/** A cycle that one of the part's objects is the entry of; NULL if the first such is not counted, or there is none.
 */
const struct cycle *counted_cycle_of(const struct structures *structures, uint32_t part);

/** Its fields, each named once however long the ring is: "Node.children > Node.parent". */
const char *cycle_name(struct analysis *analysis, const struct cycle *cycle, struct pool *pool);
