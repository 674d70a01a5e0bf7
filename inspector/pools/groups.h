// Which chunks belong together.
#pragma once

#include "pools/chunks.h"

/** The chunks of one chain or table, or a single one. */
struct chunk_group {
	struct chunk **chunks; // in address order
	size_t count;
};

struct chunk_groups {
	VECTOR(struct chunk_group) list;
	struct chunk **members;
};

/** Groups the chunks that no walker reported, and fills in how each is held. */
void chunk_groups_find(struct chunks *chunks, struct chunk_groups *ret);
void chunk_groups_free(struct chunk_groups *groups);
