// Blocks are judged in groups: those that one source points at, with the same facts, tag, size and shape.
#pragma once

#include "typing/facts/tags.h"
#include "typing/weighing/ranking.h"

/** A group that has no winner in one round goes on to the next, which asks for less. */
enum round {
	ROUND_DECLARED, // the declarations and the block alone, while pointers are still being followed
	ROUND_CLEAR,    // also the blocks around it
	ROUND_FAIR,
	ROUND_LAST,
	ROUND_COUNT, // it has been given up
};

enum { MAX_VOTES = 3 };

/** What a group adds to the count of the blocks that have some type. */
struct vote {
	uint64_t answer;
	uint64_t amount; // in small fractions of a block
};

struct group {
	uint32_t source;
	uint8_t round;
	bool is_queued;
	bool is_blank; // its samples have nothing but zeros
	uint8_t start; // as in its members' samples
	unsigned tag_version;
	uint64_t tag_value;
	uint64_t code; // a hash of the callbacks beside the pointers, which act as another tag
	struct tag_example first;

	u32_vector members; // that wait for a verdict; some may have moved on to other groups
	uint64_t count, count_when_queued, written;

	struct ranking *ranking; // while it is undecided; else NULL
	uint64_t ranked_at;      // how many labels had been written
	float margin;
	struct vote votes[MAX_VOTES];

	uint32_t label;      // 0 while it is undecided
	uint64_t objections; // that the winner overcame
};
