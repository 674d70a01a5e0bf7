// What the parts of the glibc walker share. glibc.c tells how it works.
#pragma once

#include "heap/walker.h"

enum chunk_flags { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, IN_OTHER_ARENA = 4, CHUNK_FLAGS = 7 };

struct glibc_arena {
	uint64_t address;
	uint64_t top; // the free chunk at its end
	uint64_t system_bytes, peak_bytes;
	uint64_t found_bytes; // what the walk has seen of the system bytes
};

/** A stretch of chunks that follow each other. */
struct run {
	uint64_t start, end;
	uint64_t first_chunk;
	unsigned arena;
	bool is_mapped; // one chunk with a mapping of its own
};

struct glibc {
	struct heap *heap;
	struct reader reader;
	struct module *module;
	uint64_t word, header_size, alignment, smallest_chunk;

	// Offsets in an arena.
	uint64_t top_offset, next_offset, system_offset;

	VECTOR(struct glibc_arena) arenas; // the main one first
	uint64_t break_start;              // where the main arena began, if it is contiguous; else 0
	VECTOR(struct run) runs;
	uint64_t mapped_bytes;
	unsigned mapped_arena; // the row of `heaps` for the mapped chunks
};

/** 0 if it is not known. */
static inline uint64_t glibc_word(struct glibc *glibc, uint64_t address)
{
	uint64_t value;
	return reader_word(&glibc->reader, address, &value) ? value : 0;
}

/** The chunk's size, with its flags. */
static inline uint64_t chunk_head(struct glibc *glibc, uint64_t chunk)
{
	return glibc_word(glibc, chunk + glibc->word);
}

static inline uint64_t chunk_size(struct glibc *glibc, uint64_t chunk)
{
	return chunk_head(glibc, chunk) & ~(uint64_t)CHUNK_FLAGS;
}

/** The first place at or after the address where a chunk can begin. */
static inline uint64_t chunk_align(const struct glibc *glibc, uint64_t address)
{
	return align_up(address + glibc->header_size, glibc->alignment) - glibc->header_size;
}

// arenas.c
/** Finds the main arena and those that it leads to. False if there is none. */
bool glibc_find_arenas(struct glibc *glibc);
/** Compares what was found with malloc's own counters. */
void glibc_check_totals(struct glibc *glibc);

// runs.c
/** Finds every run, and sorts them. */
void glibc_find_runs(struct glibc *glibc);

// chunks.c
/** Follows valid chunks for at most `steps`, or to a top chunk or fenceposts. Gives where it stopped. */
uint64_t glibc_follow_chunks(struct glibc *glibc, uint64_t chunk, uint64_t end, uint64_t steps, bool *is_run_end);
/** Reports the run's chunks. Those in a thread's cache or a fastbin look like blocks in use. */
void glibc_walk_run(struct glibc *glibc, const struct run *run);

// caches.c
/** Turns the blocks that wait in thread caches and fastbins into free ones. */
void glibc_withdraw_cached(struct glibc *glibc);
