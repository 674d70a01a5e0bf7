#include "typing/writing/votes.h"

#include <math.h>

enum { VOTES_PER_BLOCK = 16, ANY_ANSWER = 0 };

void votes_free(struct votes *votes)
{
	map_free(&votes->tallies);
	map_free(&votes->favourites);
}

static uint64_t answer_of(const struct group *group, const struct candidate *candidate)
{
	return (uint64_t)candidate->type->id << 3 | (candidate->offset > group->start) << 2 |
	       (candidate->form == FORM_ARRAY) << 1 | (candidate->form == FORM_PART);
}

/** It may follow true arrays, but is no evidence of them. */
static bool is_array_of_one(const struct candidate *candidate)
{
	return candidate->form == FORM_ARRAY && candidate->end == candidate->offset + candidate->type->size;
}

static uint64_t source_key(const struct group *group, uint64_t answer)
{
	return hash_pair(
		hash_pair((uint64_t)group->source << 32 | group->tag_version, group->tag_value + group->code),
		answer);
}

static uint64_t family_key(const struct votes *votes, const struct group *group, uint64_t answer)
{
	uint64_t family = votes->sources->list.items[group->source].family;
	return hash_pair(hash_pair(~(family << 32 | group->tag_version), group->tag_value + group->code), answer);
}

// A map has no zeros, so each tally is one more than its votes.
static void count_votes(struct votes *votes, const struct group *group, bool is_withdrawn)
{
	for (const struct vote *vote = group->votes; vote < group->votes + MAX_VOTES && vote->amount; vote++) {
		uint64_t keys[] = {source_key(group, vote->answer), family_key(votes, group, vote->answer),
		                   source_key(group, ANY_ANSWER), family_key(votes, group, ANY_ANSWER)};
		for (size_t i = 0; i < LENGTH(keys); i++) {
			uint64_t tally = max_u64(map_get(&votes->tallies, keys[i]), 1);
			map_put(&votes->tallies, keys[i],
			        is_withdrawn ? tally - vote->amount : tally + vote->amount);
		}
	}
}

void votes_withdraw(struct votes *votes, struct group *group)
{
	count_votes(votes, group, true);
	memset(group->votes, 0, sizeof group->votes);
}

void votes_cast(struct votes *votes, struct group *group, const struct typing *typing)
{
	votes_withdraw(votes, group);
	if (votes->sources->list.items[group->source]
	            .circumstances.is_unreached) // such blocks have nothing in common
		return;
	if (group->is_blank &&
	    typing->labels.items[group->label].evidence <= EVIDENCE_INFERRED) // zeros show nothing
		return;
	const struct ranking *ranking = group->ranking;
	if (group->label) {
		struct candidate winner = candidate_of_label(&typing->labels.items[group->label]);
		group->votes[0] = (struct vote){.answer = answer_of(group, &winner),
		                                .amount = group->count * VOTES_PER_BLOCK};
		map_put(&votes->favourites, source_key(group, ANY_ANSWER), group->label);
	} else if (ranking && ranking->count) {
		float best = ranking->list[0].score.bits,
		      odds = exp2f(weight_bits(WEIGHT_UNKNOWN) + weight_bits(WEIGHT_LEAST_MARGIN) - best);
		for (unsigned i = 0; i < ranking->count; i++)
			odds += exp2f(ranking->list[i].score.bits - best);
		for (unsigned i = 0, cast = 0; i < ranking->count && cast < MAX_VOTES; i++) {
			float share = exp2f(ranking->list[i].score.bits - best) / odds;
			if (!is_array_of_one(&ranking->list[i].candidate))
				group->votes[cast++] = (struct vote){
					.answer = answer_of(group, &ranking->list[i].candidate),
					.amount = (uint64_t)(share * (float)group->count * VOTES_PER_BLOCK)};
		}
	}
	count_votes(votes, group, false);
}

/** The blocks of other groups that have the answer. */
static float others_with(const struct votes *votes, const struct group *group, uint64_t key, uint64_t answer)
{
	uint64_t tally = max_u64(map_get(&votes->tallies, key), 1) - 1;
	for (const struct vote *vote = group->votes; vote < group->votes + MAX_VOTES && vote->amount; vote++)
		tally -= vote->answer == answer || answer == ANY_ANSWER ? vote->amount : 0;
	return (float)tally / VOTES_PER_BLOCK;
}

/** A bit for each time that the others outnumber the group's own, up to the weight; less for a mere share of them.
 */
static void add_support(struct score *score, enum weight weight, float others, float all, float own)
{
	if (others <= 0)
		return;
	float bits =
		fmaxf(log2f(1 + others / own), fminf(log2f(1 + others) / 2, weight_bits(WEIGHT_ANY_PRECEDENT)));
	bits = fminf(bits, weight_bits(weight)) + log2f(others / all);
	score_add_share(score, weight, fmaxf(bits, 0) / weight_bits(weight));
}

static bool has_other_scalars(const struct fact *fact)
{
	for (unsigned i = 0; i < fact->arm_count; i++)
		if (fact_type(fact, i)->kind == TYPE_INTEGER || fact_type(fact, i)->kind == TYPE_FLOAT)
			return true;
	return false;
}

// A few stragglers go with the majority, and so do blanks, but a large group must stand on its own. A tag says
// more than a field does.
void votes_weigh(struct votes *votes, const struct group *group, struct ranking *ranking)
{
	const struct source *source = &votes->sources->list.items[group->source];
	bool has_tag = votes->sources->families.items[source->family].is_tag_proven;
	float own = group->is_blank ? 1 : (float)group->count;
	float all_of_source = others_with(votes, group, source_key(group, ANY_ANSWER), ANY_ANSWER);
	float all_of_family = others_with(votes, group, family_key(votes, group, ANY_ANSWER), ANY_ANSWER);
	for (struct ranked *entry = ranking->list; entry < ranking->list + ranking->count; entry++) {
		// That other blocks hold text says little about a block without any.
		if (entry->candidate.type->kind == TYPE_CHAR && !weight_is_text(entry->score.reason) &&
		    (has_other_scalars(&source->fact) ||
		     (source->fact.claim > CLAIM_ADDRESS &&
		      entry->score.bits <
		              weight_bits(WEIGHT_DECLARED_CLAIM) + weight_bits(WEIGHT_POINTERS_IN_BYTES))))
			continue;
		uint64_t answer = answer_of(group, &entry->candidate);
		add_support(&entry->score, WEIGHT_SAME_SOURCE,
		            others_with(votes, group, source_key(group, answer), answer), all_of_source, own);
		if (source->family)
			add_support(&entry->score, has_tag ? WEIGHT_SAME_TAG : WEIGHT_SAME_DECLARATION,
			            others_with(votes, group, family_key(votes, group, answer), answer),
			            all_of_family, has_tag ? sqrtf(own) : own);
	}
	ranking_sort(ranking);
}

uint32_t votes_favourite(const struct votes *votes, const struct group *group)
{
	return map_get(&votes->favourites, source_key(group, ANY_ANSWER));
}
