// The damage that shows only once objects have types.
#pragma once

#include <stdint.h>

struct analysis;

/**
 * Adds dangling pointers to the journal's problems, and to each overwritten header its likely cause. Warns of
 * objects that are unknown because an allocator was moving them.
 */
void damage_find(struct analysis *analysis);

/** The first pointer field of the object that points at freed memory; or NULL. */
const char *damage_dangling_field(struct analysis *analysis, uint32_t object);
