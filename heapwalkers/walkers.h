// The heaps that heapinspect knows.
#pragma once

#include "heap/walker.h"

/** Ends with NULL. */
extern const struct heap_walker *const built_in_walkers[];
