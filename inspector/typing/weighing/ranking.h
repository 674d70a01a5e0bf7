// The best candidates for a few blocks that are alike, and whether one of them is a clear winner.
#pragma once

#include "typing/weighing/blocks.h"

enum { MAX_RANKED = 8, MAX_SAMPLES = 4 };

struct ranked {
	struct candidate candidate;
	struct score score;
};

/** The best comes first. */
struct ranking {
	struct ranked list[MAX_RANKED];
	unsigned count;
};

/** Fill in the weigher, and zero the rest. */
struct ranker {
	struct weigher weigher;
	struct map shortlists;
	struct pool pool;
};

/**
 * The samples have one size and the same facts. `suggested` is a list of further candidates, ended by an empty one.
 */
void rank_candidates(struct ranker *ranker, struct subject *samples, unsigned count,
                     const struct circumstances *circumstances, const struct candidate *suggested,
                     struct ranking *ret);
void ranker_free(struct ranker *ranker);

/** Restores the order after scores have changed. */
void ranking_sort(struct ranking *ranking);

struct verdict {
	const struct ranked *winner;    // NULL if there is no clear one
	const struct ranked *runner_up; // the best that would give another name, and is likelier than none; or NULL
	float margin;                   // in bits, by which the best beats its nearest rival or "unknown"
};

/** With the least margin, a type that the subject's pointer names also wins against those that only add to it. */
struct verdict ranking_verdict(const struct weigher *weigher, const struct ranking *ranking,
                               const struct subject *subject, enum weight margin);

/** The most trusted claim to which the candidate has at least that relation; CLAIM_ADDRESS if there is none. */
enum claim candidate_claim(struct catalog *catalog, const struct candidate *candidate,
                           const struct subject *subject, enum relation least);
