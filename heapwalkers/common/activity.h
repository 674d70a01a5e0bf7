// What the threads that may be inside an allocator have at hand.
//
// Between changing its records and handing a block over, an allocator knows the block only by a record and an
// index. No word then points at the block, but the thread points at the record.
#pragma once

#include "heap/walker.h"

/** Fills *ret with the registers of each thread at work, and that many bytes from the top of its stack, sorted. */
void find_held_values(const struct snapshot *snapshot, uint64_t stack_bytes, range_vector *ret);

/** Whether one of those values lies in [start, end). */
static inline bool is_held(const range_vector *values, uint64_t start, uint64_t end)
{
	return ranges_overlap(values, start, end);
}

/** Notes the code of the shared library whose name begins so, if there is one, as the allocator's. */
void add_library_code(struct heap *heap, const char *prefix);
