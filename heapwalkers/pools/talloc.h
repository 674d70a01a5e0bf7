// What the two halves of the walker for talloc share.
#pragma once

#include "heapwalkers/pools/common.h"

/** The words of the header before each block. */
enum { FLAGS, NEXT, PREVIOUS, PARENT, CHILD, REFERENCES, DESTRUCTOR, NAME, SIZE, LIMIT, POOL, TALLOC_WORDS };

/** The name that the block whose header is at that address has for its type, or NULL. It lasts as the heap does. */
const char *talloc_name(struct heap *heap, uint64_t header);

/** Gives the blocks the types that their names tell. */
void talloc_annotate(struct heap *heap, struct notes *notes);
