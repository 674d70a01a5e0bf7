// What the other blocks behind a field, or with the same tag, have turned out to be. Each group votes with its
// size.
#pragma once

#include "typing/writing/group.h"
#include "typing/writing/sources.h"

/** Set `sources`, and zero the rest. */
struct votes {
	struct sources *sources;
	struct map tallies;
	struct map favourites; // by source and tag: the label that was given last
};

void votes_free(struct votes *votes);

/** Replaces the group's votes: all for its label if it has one, else shared out by its ranking. */
void votes_cast(struct votes *votes, struct group *group, const struct typing *typing);
void votes_withdraw(struct votes *votes, struct group *group);

/** Adds to each candidate's score what the other groups say for it. */
void votes_weigh(struct votes *votes, const struct group *group, struct ranking *ranking);

/** The label that the last group of the same source and tag got; or 0. */
uint32_t votes_favourite(const struct votes *votes, const struct group *group);
