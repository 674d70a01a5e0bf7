// The leaks that --suppress leaves.
#pragma once

#include "analysis/analysis.h"

/** Sums up the leaked objects, but for those whose type matches a pattern and those that only they hold. */
struct total suppression_count_leaks(struct analysis *analysis, const name_vector *patterns);
