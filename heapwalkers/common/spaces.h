// Spaces of an allocator that reserves more than it uses, whose walker must add up the system bytes itself.
#pragma once

#include "heap/walker.h"

/** A space that counts towards the arena's system bytes. */
void add_held_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end);
/** A space that was never used, or was given back to the system: what is resident of it counts, as free. */
void add_idle_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end);
