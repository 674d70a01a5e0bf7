// What the parts of weigh_block() share.
#pragma once

#include "typing/weighing/blocks.h"

enum {
	USUAL_SIZE = 64,     // structs beyond it get ever rarer
	ALLOCATOR_STEP = 16, // an element up to this size fits any block
	LONGEST_HEADER = 64, // in which a count is looked for
};

/** One candidate for one block, being weighed. */
struct judged {
	struct weigher *weigher;
	struct catalog *catalog;
	const struct candidate *candidate;
	const struct outline *outline;
	struct subject *subject;
	struct sample *sample;
	const struct circumstances *circumstances;

	struct score score;
	bool is_declared;        // it explains a pointer that has a type
	bool is_named;           // which is its own type
	bool is_filled_as_usual; // for the type: see habits.h
};

static inline void judged_add(struct judged *judged, enum weight weight)
{
	score_add(&judged->score, weight);
}

// claims.c
/** Comes first, as it sets `is_declared` and `is_named`. */
void weigh_facts(struct judged *judged);
enum relation judged_relation(const struct judged *judged, const struct fact *fact, struct type *type);

// counters.c: as count_beside(), for a number in the header before the offset, and for a member of the candidate.
uint64_t count_in_header(const struct sample *sample, uint64_t offset, uint64_t size);
uint64_t count_in_members(const struct judged *judged, uint64_t offset, uint64_t size);
/** Nothing if the count is 0. */
void weigh_count(struct judged *judged, uint64_t count, uint64_t size);

// arrays.c
/** For a type that has just the block's size. */
void weigh_rarity_of_size(struct judged *judged);
void weigh_array(struct judged *judged);
/** The candidate is an array of characters. */
void weigh_bytes(struct judged *judged);
/** The array at the end of a struct. */
void weigh_tail(struct judged *judged);
/** Bytes from the offset on, which a struct declares as characters or not at all. */
void weigh_tail_bytes(struct judged *judged, uint64_t offset, bool is_declared_text);
