// Puts into the graph what only a search can tell about pools.
#pragma once

#include "pools/referred.h"

/**
 * Finds the referrals, unless the process has no pools. Afterwards an arena's holder owns it, and the words in the
 * parts of chunks that nothing refers to are stale.
 */
void pools_settle(struct typing *typing, struct referrals *ret);
