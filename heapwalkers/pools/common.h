// What the walkers of pools share. They find their records by shape, in the blocks of earlier heaps.
#pragma once

#include "heap/late.h"
#include "heapwalkers/common/search.h"

/** The word that lies so many words after the address; 0 if it is not known. */
static inline uint64_t word_at(const struct heap *heap, uint64_t address, uint64_t index)
{
	return snapshot_word(heap->snapshot, address + index * heap->snapshot->word_size);
}

/** Whether one of the earlier heaps, from that one on, manages the address. */
bool is_in_space(const struct heap *heap, size_t first_heap, uint64_t address);

/** Appends the blocks of earlier heaps that have at least that many bytes, and that no other has taken over. */
void find_outer_blocks(const struct heap *heap, uint64_t smallest, range_vector *ret);

/** Whether the process has the library, or its executable has the symbol. */
bool has_library(const struct heap *heap, const char *library, const char *symbol);

/** A chunk that is handed out from its front: a space, whose values lie in `used`, and which is free behind it. */
void add_bump_chunk(struct heap *heap, unsigned arena, struct range chunk, struct range used);

/**
 * The name of a pool, or NULL if no printable one is there. It lasts as long as the heap. A name that the program
 * made at run time is cut short before what could be a secret, or could differ for each pool,
 * and is withheld if the journal hides values.
 */
const char *read_pool_name(struct heap *heap, uint64_t address);
