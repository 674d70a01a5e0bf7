// The objects that may be chunks of a pool, while it is found out whether they are and what they hold.
#pragma once

#include "typing/typing.h"

struct chunk {
	uint32_t object;
	bool is_known;     // a walker reported it, so it needs no proof
	bool is_examined;  // its places are being marked
	size_t first_word; // its place in `is_pointed_at`

	// The rest is filled in with its group (groups.h).
	uint32_t group;          // a chunk of the same group; following these leads to the one that stands for all
	uint32_t inner_pointers; // that lead from other objects past its start

	// Of a chunk in a chain, or in a list of records.
	bool is_linked, has_predecessor;
	bool is_held;        // something other than a chunk points at its start
	struct range record; // as offsets: the words by which it is linked; else empty
	uint64_t last_entry; // the greatest offset at which anything but a chunk points into it

	// Of the first chunk in a table.
	uint64_t anchor; // the address of the table's word for it; else 0
	uint32_t table_length;
	bool is_indirect; // a small record lies between the table or list and the chunk

	// Of a chunk that the value of an arena's type points into.
	const char *arena_type;
	uint64_t arena_word;
};

/** A value that a typed pointer reaches in a chunk. */
struct chunk_value {
	uint64_t start, end;
	const struct type *type;
	bool may_go_on; // `end` is only the least, and what follows may belong to it
};

struct chunks {
	const struct graph *graph;
	struct typing *typing;
	VECTOR(struct chunk) list; // in address order
	uint64_t *is_chunk;        // a bitmap of the objects
	uint32_t *ranks;           // for bitmap_rank()

	uint64_t *is_pointed_at;           // a bitmap of the words of the examined chunks
	VECTOR(struct chunk_value) values; // sorted and disjoint
};

/** Lists the objects that are large enough, and have no type that rules it out. False if they are too few. */
bool chunks_list(struct chunks *chunks);
void chunks_free(struct chunks *chunks);

/** Marks the words of the examined chunks at which anything points. */
void chunks_mark_places(struct chunks *chunks);

/** The offset of the chunk's first marked word at or after that offset; its span if there is none. */
uint64_t chunk_next_place(const struct chunks *chunks, const struct chunk *chunk, uint64_t offset);

/** The chunk that the node is; or NULL. */
static inline struct chunk *chunk_of(const struct chunks *chunks, uint32_t node)
{
	if (node >= chunks->graph->object_count || !bitmap_get(chunks->is_chunk, node))
		return NULL;
	return &chunks->list.items[bitmap_rank(chunks->is_chunk, chunks->ranks, node)];
}

static inline uint64_t chunk_start(const struct chunks *chunks, const struct chunk *chunk)
{
	return block_start(chunks->graph->objects, chunk->object);
}

static inline uint64_t chunk_span(const struct chunks *chunks, const struct chunk *chunk)
{
	return block_span(chunks->graph->objects, chunk->object);
}

/** Whether the bytes are enough to matter in a heap of that size. */
bool is_notable_share(const struct blocks *objects, uint64_t bytes);
