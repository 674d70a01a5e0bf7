// The values that typed pointers reach in chunks.
#pragma once

#include "pools/chunks.h"

/** Fills in chunks->values, for the examined chunks, whose places must be marked. `hints` may be NULL. */
void chunks_find_values(struct chunks *chunks, const struct hints *hints);
