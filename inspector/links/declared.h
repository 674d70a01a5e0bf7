// What types say about pointers and about the blocks that containers keep.
#pragma once

#include "typing/typing.h"
#include "values/contents.h"

/** Sets the link of every pointer in a typed object or root. Those that a walker has noted stay as they are. */
void links_declare(struct typing *typing);

/**
 * The container of elements or text that the pointer is a part of, such as the vector whose buffer it points at.
 * False if there is none. A container's own nodes and tables do not count as one.
 */
bool typing_container_of(struct typing *typing, uint32_t holder, const struct pointer *pointer,
                         struct typed_value *container, struct contents *contents);

/**
 * Whether the object is only a container's storage: a buffer, a node, a table, a control block. If so, it has
 * *count entries of the type *entry, which is NULL for buckets and the like, or where the type is not known.
 */
bool typing_storage_of(struct typing *typing, uint32_t object, struct type **entry, uint64_t *count);
