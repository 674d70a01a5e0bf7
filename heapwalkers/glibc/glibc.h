// What the parts of the glibc walker share. glibc.c tells how it works.
#pragma once

#include "heap/walker.h"

enum chunk_flags { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, IN_OTHER_ARENA = 4, CHUNK_FLAGS = 7 };

/** Heaps are aligned to their greatest size, which tunables change. This is the least that it can be. */
enum { SMALLEST_HEAP = 1 << 19, LARGEST_HEAP_HEADER = 64 };

struct glibc_arena {
	uint64_t address; // 0 if a truncated core has lost it
	uint64_t top;     // the free chunk at its end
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

typedef VECTOR(struct run) run_vector;

/** What the threads were doing. It is looked into on first need. */
struct activity {
	bool is_known;
	bool has_crashed;          // in malloc, so what is wrong there is no passing state
	unsigned threads_inside;   // of malloc, free or their kin
	u64_vector held;           // the registers of those threads; without symbols, of all that are at work
	u64_vector spilled;        // the words of malloc's frames on their stacks
	unsigned transient_faults; // how many faults have been put down to those threads
};

struct glibc {
	struct heap *heap;
	struct reader reader;
	struct module *module; // the one that holds malloc; NULL if the core does not show it
	range_vector data;     // the part of its variables that holds the main arena
	uint64_t word, header_size, alignment, smallest_chunk;

	// Offsets in an arena.
	uint64_t top_offset, next_offset, system_offset;

	VECTOR(struct glibc_arena) arenas; // the main one first
	uint64_t start_field;              // malloc's record of where the main arena began; 0 if not found
	bool is_contiguous;                // the main arena is one run, which ends at the program break
	bool is_unused;                    // malloc was never called
	run_vector runs;
	struct map lookalikes; // pages that begin like a mapped chunk and are none
	bool has_lookalikes;   // more of them, which could not be told from leaked chunks
	range_vector foreign;  // parts of runs for which the program moved the break itself
	uint64_t mapped_bytes;
	unsigned mapped_arena;  // the row of `heaps` for the mapped chunks
	range_vector mergeable; // the free chunks that malloc_trim() would join: all but those in threads' caches
	struct activity activity;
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

static inline bool glibc_is_valid_head(const struct glibc *glibc, uint64_t head, uint64_t available)
{
	uint64_t size = head & ~(uint64_t)CHUNK_FLAGS;
	return !(head & IS_MAPPED) && size >= glibc->smallest_chunk && !(size & (glibc->alignment - 1)) &&
	       size <= available;
}

/** The first place at or after the address where a chunk can begin. */
static inline uint64_t chunk_align(const struct glibc *glibc, uint64_t address)
{
	return align_up(address + glibc->header_size, glibc->alignment) - glibc->header_size;
}

static inline bool glibc_is_lost(const struct glibc *glibc, uint64_t address)
{
	return ranges_find(&glibc->heap->snapshot->lost, address);
}

/** Takes from the front of *rest the address of its first stored word. */
static inline bool glibc_next_word(const struct glibc *glibc, struct range *rest, uint64_t *ret)
{
	struct range ahead = *rest;
	struct extent stored;
	if (!snapshot_next_stored(glibc->heap->snapshot, &ahead, &stored))
		return false;
	*ret = align_up(stored.start, glibc->word);
	rest->start = *ret + glibc->word;
	return true;
}

// arenas.c
/** Finds the main arena and those that it leads to. False if there is none, and none can have been lost. */
bool glibc_find_arenas(struct glibc *glibc);
/** The number of the arena at the address, which is added if the ring did not lead to it; 0 if there is none. */
unsigned glibc_arena_number(struct glibc *glibc, uint64_t address);
/** Compares what was found with malloc's own counters. */
void glibc_check_totals(struct glibc *glibc);
/** The bytes in mapped chunks by malloc's own counter; UINT64_MAX if that was not found. */
uint64_t glibc_counted_mapped_bytes(struct glibc *glibc);

// mapped.c
/** Adds the run of the mapped chunk whose mapping begins at `start` and ends by `limit`, if there is one. */
bool glibc_add_mapped_chunk(struct glibc *glibc, uint64_t start, uint64_t limit);
/** True if it has found new lookalikes among the mapped chunks. */
bool glibc_reject_lookalikes(struct glibc *glibc);

// runs.c
/** Finds every run, and sorts them. */
void glibc_find_runs(struct glibc *glibc);

// chunks.c
/** Follows at most `steps` valid chunks. Gives where it stopped, and the run's end if that is next, else 0. */
uint64_t glibc_follow_chunks(struct glibc *glibc, uint64_t chunk, uint64_t limit, uint64_t steps,
                             uint64_t *run_end);
/** Whether enough valid chunks follow each other from here that it is no accident. */
bool glibc_begins_sound_chain(struct glibc *glibc, uint64_t chunk, uint64_t limit);
/** Reports the run's chunks. Those in a thread's cache or a fastbin look like blocks in use. */
void glibc_walk_run(struct glibc *glibc, const struct run *run);

// survey.c
/** What all threads have found out about the chunks ahead of a walk. Zeroed, it knows nothing. */
struct survey {
	uint64_t start, end;
	struct piece *pieces;
	size_t piece_count;
};

/** Reports the blocks in use that follow each other from the chunk on, if any are known. Returns the next chunk. */
uint64_t glibc_take_surveyed(struct glibc *glibc, struct survey *survey, uint64_t chunk, uint64_t limit);
void glibc_survey_free(struct survey *survey);

// caches.c
/** Turns the blocks that wait in thread caches and fastbins into free ones. */
void glibc_withdraw_cached(struct glibc *glibc);

// activity.c. Each of the first four tells whether a fault is transient: a thread is half way through a change that
// explains it. If so, it warns of that.
/** For a fault in the arena's bins or counters. */
bool glibc_is_transient_in_arena(struct glibc *glibc, unsigned arena);
/** For a chunk that a list leads to and that has a fitting header, but that the walk did not find in use. */
bool glibc_is_transient_miss(struct glibc *glibc, uint64_t chunk);
/** For a fault that lasts only while a thread has an address of that range in a register. */
bool glibc_is_transient_in_range(struct glibc *glibc, uint64_t start, uint64_t end);
/** For a fault in what all arenas share. */
bool glibc_is_transient_anywhere(struct glibc *glibc);
/** Whether a thread that is inside malloc has an address of that range at hand. */
bool glibc_is_held(struct glibc *glibc, uint64_t start, uint64_t end);
/** The nearest chunk before the address at which a thread may be splitting or merging; 0 if there is none. */
uint64_t glibc_split_before(struct glibc *glibc, const struct run *run, uint64_t address);
/** Notes malloc's own functions in the heap. */
void glibc_find_code(struct glibc *glibc);
/** Marks the blocks that threads were taking or giving back. The blocks must be complete. */
void glibc_mark_in_transit(struct glibc *glibc);
/** If malloc ended the process, says why, and over which block. The free ranges must be complete. */
void glibc_report_abort(struct glibc *glibc);
