// What findings say about pools and arenas.
#pragma once

#include "views/findings/finder.h"

/**
 * If the pile consists of pools, takes those that explain it out of the weights, with their namesakes, and adds
 * their finding unless it has less than `least` bytes. Else returns false.
 */
bool take_pools(struct finder *finder, struct weights *weights, uint32_t pile, uint64_t least, bool is_growth);

/** For any other pile: that only pools keep its entries, or how much of its pools is still referred to. */
void remark_on_pools(struct finder *finder, const struct pile *pile, struct text *sentence);

// pool_names.c
/** Whether the object is a pool's own record. */
bool is_pool(const struct heaps *heaps, uint32_t object);
bool is_part_of_pools(const struct structures *structures, uint32_t id);
/** To follow a count: `memory contexts "Cache"`. NULL if the part is not of pools. */
const char *name_pools(struct finder *finder, uint32_t part, uint64_t count);
