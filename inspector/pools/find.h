// Finds what walkers cannot: arenas, by their types or by their shape, and the values in the chunks of all pools.
// docs/pools.md tells how.
#pragma once

#include "heap/late.h"
#include "typing/typing.h"

/** NULL if there is nothing to find. Else the caller owns the result, and walks the heaps again with it. */
struct late_pools *pools_find(struct typing *typing, const struct hints *hints);
