// The queue of a breadth-first search over objects. Each large generation is taken in the order of addresses, as
// the objects' bytes and all that is stored by object are then read from front to back, and not at random.
#pragma once

#include "heap/heaps.h"

/** Begin with {objects}. The caller appends to them as it goes, none twice. At the end they are empty. */
struct object_queue {
	u32_vector *objects;
	uint32_t object; // the current one
	size_t next, generation_end;
};

bool object_queue_next(struct object_queue *queue, const struct heaps *heaps);
