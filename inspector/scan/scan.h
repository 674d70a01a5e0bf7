// What the parts of the scan share.
#pragma once

#include "scan/graph.h"

/** The pointer for a word that the address index has placed in the target. */
// malloc's stale links point at a chunk's header, which is the last word of the block before it.
static inline enum link_kind scan_link(const struct heaps *heaps, uint64_t value, uint32_t target, bool is_start)
{
	bool is_last_word = !is_start && value + heaps->snapshot->word_size == block_end(&heaps->objects, target);
	return is_last_word ? LINK_STALE : LINK_PLAIN;
}

/** Whether a word of a root keeps an object alive. The slot is left 0. */
bool scan_word(const struct heaps *heaps, uint64_t value, struct pointer *ret);

/** Fills in the objects' pointers in a graph whose `first` is zeroed. It is work for program_index_beside(). */
void scan_objects(void *context);

/** A pointer that waits for the roots to be put in order. */
struct root_pointer {
	uint32_t root;
	struct pointer pointer;
};

struct root_scan {
	struct graph *graph;
	struct program *program;
	const struct snapshot *snapshot;
	VECTOR(struct root_pointer) found;
	range_vector named; // memory that has been scanned under a name, or must not be scanned
};

/** A root that joins the graph with its first pointer. */
struct draft {
	struct root root;
	uint32_t number; // one more than its index; 0 until then
};

/** Takes from the front of *rest up to its first word that points into an object. The slot is left 0. */
bool root_scan_next(const struct root_scan *scan, struct range *rest, uint64_t *address, struct pointer *ret);
void root_scan_add(struct root_scan *scan, struct draft *draft, uint64_t offset, struct pointer pointer);
/** Scans what `named` leaves of the range. Offsets count from the draft's address. */
void root_scan_memory(struct root_scan *scan, struct draft *draft, struct range range);
/** Scans the draft's own bytes, and copies them if it joins the graph. */
void root_scan_bytes(struct root_scan *scan, struct draft *draft);

/** Globals and thread-locals. Adds the latter to `named`. */
void scan_statics(struct root_scan *scan);
/** Locals, raw stack words and registers. */
void scan_stacks(struct root_scan *scan);
/** What the kernel holds for the program. It comes after the other roots that point at malloc's blocks. */
void scan_kernel(struct root_scan *scan);
/** All roots, with their pointers after the objects'. */
void scan_roots(struct graph *graph);

/** Marks what threads were in the middle of. The roots must be complete. */
void scan_transit(struct graph *graph);
/** Reports a blind spot if another's core shows that it lacks memory that was in use. */
void scan_omissions(const struct heaps *heaps);
