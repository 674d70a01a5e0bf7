// Names for untyped blocks that no declaration leads to, by their size and layout: "? 48 bytes".
#pragma once

#include "scan/graph.h"

#define NO_GROUP UINT32_MAX

/** Blocks of one size, which holders of one size point at from one offset. Nearly always they are of one kind. */
struct block_group {
	uint64_t field; // a key for the holders' size and that offset
	uint64_t offset, size;
	const struct heap *heap;
	uint32_t count, with_pointers;
	bool is_like_holders; // in size
	bool goes_on;         // and some member points at another such from the same offset, as in a list
	const char *name;     // NULL until block_groups_name()
};

/** Begin with {graph}. */
struct block_groups {
	const struct graph *graph;
	VECTOR(struct block_group) list;
	struct map numbers; // by field and size, from 1
};

/**
 * Counts the pointer's target in its group, and returns the group's index. The holder is a node, and may have
 * NO_GROUP.
 */
uint32_t block_groups_add(struct block_groups *groups, uint32_t holder, uint32_t holder_group,
                          const struct pointer *pointer);

/** Call it once all blocks are added. Groups that are of one kind get the same name. */
void block_groups_name(struct block_groups *groups, struct pool *pool);

void block_groups_free(struct block_groups *groups);

const char *block_name_by_size(struct pool *pool, uint64_t size);
