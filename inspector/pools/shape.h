// Whether a group of chunks is an arena.
#pragma once

#include "pools/groups.h"

/** Whether it is worth marking the places in the group's chunks. This is cheap. */
bool group_is_promising(const struct chunks *chunks, const struct chunk_group *group);

/** The verdict on a promising group, once its places are marked and its values found. */
bool group_is_arena(const struct chunks *chunks, const struct chunk_group *group);

/** The chunk that the value of an arena's type points into; or NULL. */
const struct chunk *group_described_chunk(const struct chunk_group *group);
