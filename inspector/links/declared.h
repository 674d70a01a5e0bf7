// What types say about pointers and about the blocks that containers keep.
#pragma once

#include "typing/typing.h"

/** Sets the link of every pointer in a typed object or root. Those that a walker has noted stay as they are. */
void links_declare(struct typing *typing);

/**
 * Whether the object is only a container's storage: a buffer, a node, a table, a control block. If so, it has
 * *count entries of the type *entry, which is NULL for buckets and the like, or where the type is not known.
 */
bool typing_storage_of(struct typing *typing, uint32_t object, struct type **entry, uint64_t *count);
