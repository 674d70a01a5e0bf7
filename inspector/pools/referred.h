// Which of the blocks that pools keep alive the program still has a use for.
#pragma once

#include "typing/typing.h"

/** Zeroed, it stands for a process without pools. */
struct referrals {
	uint32_t *referrers; // by object: the node before it on a shortest path from a root, or NO_NODE
	uint64_t *is_pooled; // a bitmap of the objects that a pool would keep alive with no pointer to them
};

/** Searches from the roots as if no pool held anything. */
void referrals_find(struct referrals *referrals, struct typing *typing);
void referrals_free(struct referrals *referrals);
