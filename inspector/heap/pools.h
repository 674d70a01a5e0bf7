// Pools: allocators that take chunks from another heap, hand out blocks from them, and free those all at once.
//
// A pool has a row in `heaps`, and one object stands for it: its header. That object owns the blocks in the pool's
// spaces and the pool's children. It also counts for whatever else lies in those spaces, the unused room and the
// allocator's records, so that it retains just what freeing the pool would give back.
//
// An allocator that frees its blocks singly is no pool in this sense, and needs nothing from here.
#pragma once

#include "heap/notes.h"

/** The offset of a reference that stands for ownership alone: no word of its holder has it. */
#define NO_OFFSET UINT64_MAX

struct memory_pool {
	const char *kind;    // "memory context". The header's type is the kind, and the name in quotes
	const char *name;    // may be NULL
	struct range header; // starts on a word, overlaps no block, and need not lie in the pool's spaces
	uint64_t parent;     // an address in the object that owns it; 0 if whoever points at it does

	// Filled in for the walker.
	const char *type_name;
	unsigned arena;
	uint32_t object; // once the objects have their indexes; NO_OBJECT if the header was left out
};

struct owned_block {
	uint64_t block, owner;
};

struct pool_set {
	VECTOR(struct memory_pool) list; // in the order of their arenas
	range_vector chunks;             // see heap_add_chunk()
	VECTOR(struct owned_block) owned;
};

/** Adds the pool's arena, and returns its index. Then give that arena its spaces. The strings are copied. */
unsigned heap_add_pool(struct heap *heap, struct memory_pool pool);

/**
 * The used part of a chunk, in a space, in which nothing tells where a block begins. It is one block in the first
 * round, and is cut into its values in the second (late.h).
 */
void heap_add_chunk(struct heap *heap, uint64_t start, uint64_t end);

/** The object that holds `owner` frees the one that holds `block`. Both may be of any heap. */
void heap_set_owner(struct heap *heap, uint64_t block, uint64_t owner);

/** The `smallest_request` of a heap whose blocks are cut from chunks: each may end in padding. */
uint64_t chunk_smallest_request(const struct heap *heap, uint64_t size);

/** The pool of that arena; NULL if the arena is none. */
const struct memory_pool *heap_pool_of_arena(const struct heap *heap, unsigned arena);

/** The pool in whose space the object lies; or NULL. */
const struct memory_pool *heaps_pool_of(const struct heaps *heaps, uint32_t object);

/** Whether the object is a chunk, or was cut from one. */
bool heaps_is_in_chunk(const struct heaps *heaps, uint32_t object);

// The rest is for heaps.c.

/** Adds the headers to the heap's sorted blocks. `inner` is what later heaps have claimed. */
void pools_add_headers(struct heap *heap, const range_vector *inner);
/** Gives the headers their types, and all owners their references. */
void pools_annotate(struct heap *heap, struct notes *notes);
void pool_set_destroy(struct pool_set *pools);
