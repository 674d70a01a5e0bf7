// A copy of a running process's pages that is brought up to date again and again, and what it has seen change.
#pragma once

#include "snapshot/live/copy.h"
#include "snapshot/live/image.h"

/** Pages that follow each other both in the target and in the image. */
struct stored_run {
	uint64_t start, end;
	uint64_t offset; // from the start of the core's data
	bool is_from_file;
};

struct page_history {
	uint8_t heat; // 0 if it was never seen to change; higher the more often, and the more pointers, it did
	uint8_t last_round; // in which it was queued or read; see revisit.h
	bool holds_records; // it lies where allocators and programs keep their roots
};

struct replica {
	struct capture *capture;
	struct image *image;
	const struct copier *copier;
	VECTOR(struct stored_run) runs;      // sorted and disjoint
	VECTOR(struct page_history) history; // by the page's number in the image
};

void replica_free(struct replica *replica);

/** Forgets the pages that the capture's plan no longer has. */
void replica_drop_unplanned(struct replica *replica);

/** Makes room for what is not yet stored of the sorted copies, and appends that to *ret, still to be read. */
struct error *replica_add(struct replica *replica, const planned_copy_vector *copies, uint8_t heat,
                          planned_copy_vector *ret);

/** Gets room ready for that many more bytes, so that adding them takes no page fault. */
struct error *replica_keep_spare(struct replica *replica, size_t bytes);

/** Reads again all planned pages that are stored, on all threads. */
struct error *replica_refresh(struct replica *replica);

/** Stores a page's new bytes. Appends to `targets`, unless that is NULL, the changed words that may be pointers. */
void replica_update_page(struct replica *replica, size_t page, const uint8_t *bytes, u64_vector *targets);

/** Replaces the capture's segments with what is stored of its mappings. */
void replica_lay_out(const struct replica *replica);

static inline size_t stored_page(const struct stored_run *run, uint64_t address)
{
	return (run->offset + (address - run->start)) / SMALLEST_PAGE;
}
