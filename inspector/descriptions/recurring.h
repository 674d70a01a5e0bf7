// The texts that recur in memory which nobody has divided into objects, as `strings | sort | uniq -c` would find.
#pragma once

#include "base/pool.h"
#include "base/text.h"
#include "snapshot/snapshot.h"

/**
 * Appends the quotes, cut as by text_quote(), that occur in many parts of the ranges. Those that stand for the most
 * bytes come first. It reads a sample of fixed size.
 */
void find_recurring_texts(const struct snapshot *snapshot, const range_vector *ranges, struct pool *pool,
                          name_vector *ret);
