// Rounds in which a replica reads again the pages that are most likely to have changed, as many as there is time
// for.
#pragma once

#include "snapshot/live/replica.h"

/** Begin with {.replica = replica}. There can be 255 rounds. */
struct revisit {
	struct replica *replica;
	uint8_t round;
	u64_vector first;  // pages to read before all others, by address
	u64_vector ranked; // those that have changed, the hottest first
	size_t hot_count;  // of those, the ones that have not cooled down
	u64_vector followed, targets;
	uint8_t *bytes;
};

/** Ranks the pages for the next round. This takes a while, so it is apart from the round. */
void revisit_prepare(struct revisit *revisit);

/** Has the round begin with the stored pages of the range. */
void revisit_put_first(struct revisit *revisit, struct range range);

/** Reads until no page is left, it has read `most_pages`, or the deadline has come. */
void revisit_run(struct revisit *revisit, size_t most_pages, double deadline);

/** Counts the pages that were seen to change, and those of them that the last round did not read. */
struct approximation revisit_measure(const struct revisit *revisit);

void revisit_free(struct revisit *revisit);
