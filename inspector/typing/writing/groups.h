// The groups, and which block is in which.
#pragma once

#include "typing/writing/votes.h"
#include "typing/writing/writer.h"

struct groups {
	struct writer *writer;
	struct ranker *ranker;
	struct sources *sources;
	struct fact_store *facts;

	VECTOR(struct group) list; // from 1
	struct packed group_of;    // by object: where it waits; else 0
	uint64_t *has_waited;      // a bitmap of the same, which is quicker to ask
	struct map by_key, shape_counts;
	struct votes votes;
	u32_vector waiting[ROUND_COUNT], ranked[ROUND_COUNT]; // the second with the clearest last
};

/** Fill in the first four members first, and zero the rest. */
void groups_init(struct groups *groups);
void groups_free(struct groups *groups);

static inline bool groups_has_met(const struct groups *groups, uint32_t object)
{
	return bitmap_get(groups->has_waited, object);
}

/**
 * Records the fact, and puts the object in its group or gives it that group's verdict. Returns the group if it
 * waits.
 */
uint32_t groups_add_fact(struct groups *groups, uint32_t object, const struct fact *fact);

struct unreached {
	uint32_t object, source;
};

/** The same for objects about which there is no fact. */
void groups_add_unreached(struct groups *groups, const struct unreached *blocks, size_t count);

static inline struct source *group_source(const struct groups *groups, const struct group *group)
{
	return &groups->sources->list.items[group->source];
}

static inline struct family *groups_family(const struct groups *groups, uint32_t source)
{
	return &groups->sources->families.items[groups->sources->list.items[source].family];
}

/** ROUND_COUNT gives the group up. */
void groups_enqueue(struct groups *groups, uint32_t id, enum round round);
/** Takes the members out of the group, and puts each where it now belongs. */
void groups_place_again(struct groups *groups, uint32_t id);
/** The words of the block that speak against the label, as in struct score. */
uint64_t groups_objections(struct groups *groups, const struct label *label, struct sample *sample);
/** Follows the structs that the subject's facts tell of: all, or with a label those in its spare bytes. */
void groups_follow_parts(struct groups *groups, const struct subject *subject, const struct label *label);
