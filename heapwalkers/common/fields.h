// What the runtimes' walkers share in their rows of the `fields` view.
#pragma once

#include "base/text.h"
#include "heap/walker.h"

enum { MAX_FIELD_ROWS = 1000 };

/** The row that stands for those beyond the limit, as in an array of C. */
static inline struct field field_for_rest(struct pool *pool, uint64_t offset, uint64_t count, unsigned depth)
{
	return (struct field){
		.offset = offset, .name = pool_format(pool, "(%s more)", human_count(count).text), .depth = depth};
}
