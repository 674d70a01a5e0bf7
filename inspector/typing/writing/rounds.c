// A group is ranked by a few samples, and then hears the votes of the others. Within a round the clearest groups
// are written first, and what they reveal is followed before the next is judged.
#include "typing/writing/rounds.h"

#include "base/text.h"

enum {
	EARLY_COUNT = 512, // a group that grows so large is judged at once
	FEW_BLOCKS = 4,
	VARIED_SIZES = 3,
	MAX_SUGGESTED = 12,
	MAX_NAMED = 4, // candidates in the reason why a block has no type
};

static const enum weight margins[ROUND_COUNT] = {WEIGHT_CLEAR_MARGIN, WEIGHT_CLEAR_MARGIN, WEIGHT_FAIR_MARGIN,
                                                 WEIGHT_LEAST_MARGIN};

static unsigned open_samples(struct groups *groups, uint32_t id, struct subject *ret)
{
	struct group *group = &groups->list.items[id];
	size_t kept = 0;
	vector_each(member, &group->members)
		if (packed_get(&groups->group_of, *member) == id &&
		    !typing_label(groups->writer->typing, *member)->is_certain)
			group->members.items[kept++] = *member;
	group->count = group->members.count = kept;
	unsigned count = min_u64(kept, MAX_SAMPLES);
	for (unsigned i = 0; i < count; i++) // unevenly, in case the members alternate
		subject_open(groups->facts,
		             group->members.items[(i * kept + hash_number(i + 1) % (kept - count + 1)) / count],
		             NULL, &ret[i]);
	return count;
}

/** Candidates that follow from the way to the blocks and from other labels, which no list by size would have. */
static void suggest(struct groups *groups, const struct group *group, struct subject *samples,
                    const struct circumstances *circumstances, struct candidate ret[MAX_SUGGESTED])
{
	struct catalog *catalog = groups->ranker->weigher.catalog;
	const struct typing *typing = groups->writer->typing;
	const struct source *source = group_source(groups, group);
	struct candidate *next = ret;
	const struct sample *sample = &samples->sample;
	const struct label *favourite = &typing->labels.items[votes_favourite(&groups->votes, group)];
	if (favourite->type && group->round > ROUND_DECLARED)
		*next++ = (favourite->form == FORM_ARRAY ? candidate_array : candidate_value)(
			catalog, sample, favourite->type, sample->start);
	if (samples->fact_count && source->fact.claim == CLAIM_ADDRESS && circumstances->holder &&
	    circumstances->holder->kind == TYPE_STRUCT)
		*next++ = candidate_value(catalog, sample, circumstances->holder, samples->facts[0].offset);
	if (samples->fact_count && circumstances->argument && circumstances->argument->size) {
		*next = candidate_value(catalog, sample, circumstances->argument, samples->facts[0].offset);
		next += next->form != FORM_NONE;
		*next = candidate_array(catalog, sample, circumstances->argument, samples->facts[0].offset);
		next += next->form != FORM_NONE;
	}
	if (source->fact.claim == CLAIM_ADDRESS) {
		*next = candidate_pointers(catalog, typing, &samples->sample);
		next += next->form != FORM_NONE;
	}
	for (unsigned i = 0; i < MAX_CALLBACKS; i++) {
		if (!circumstances->callbacks[i])
			continue;
		for (struct type *const *used =
		             methods_structs(groups->ranker->weigher.methods, circumstances->callbacks[i]);
		     *used && next < ret + MAX_SUGGESTED; used++)
			if (samples->fact_count && sample_ends_at(sample, samples->facts[0].offset + (*used)->size))
				*next++ = candidate_value(catalog, sample, *used, samples->facts[0].offset);
	}
}

static void rank(struct groups *groups, struct group *group, struct subject *samples, unsigned count)
{
	struct catalog *catalog = groups->ranker->weigher.catalog;
	const struct typing *typing = groups->writer->typing;
	const struct source *source = group_source(groups, group);
	const struct tag_bits *tag = &groups_family(groups, group->source)->tag;
	struct circumstances circumstances = source->circumstances;
	circumstances.has_varied_sizes = source->size_count >= VARIED_SIZES && !circumstances.is_unreached;
	circumstances.is_rare = group->count < FEW_BLOCKS;
	group->is_blank = true;
	for (unsigned i = 0; i < count; i++)
		group->is_blank &= sample_is_blank(&samples[i].sample);
	AUTO_FREE char *word = tag_word(catalog->types, tag->type, group->tag_value);
	circumstances.tag_word = word;

	family_callbacks(groups_family(groups, group->source), typing->graph, &group->first,
	                 circumstances.callbacks);

	struct candidate suggested[MAX_SUGGESTED + 1] = {0};
	suggest(groups, group, samples, &circumstances, suggested);
	group->ranking = group->ranking ? group->ranking : NEW(struct ranking);
	group->ranked_at = groups->writer->written;
	groups->ranker->weigher.looks_ahead = group->round > ROUND_DECLARED;
	rank_candidates(groups->ranker, samples, count, &circumstances, suggested, group->ranking);
	groups->ranker->weigher.looks_ahead = false;
	votes_cast(&groups->votes, group, typing);
}

static const char *name_of(struct typing *typing, const struct candidate *candidate)
{
	return label_name(typing, candidate->type, candidate->form);
}

static uint32_t label_for(struct groups *groups, const struct verdict *verdict, const struct subject *subject)
{
	struct typing *typing = groups->writer->typing;
	const struct candidate *winner = &verdict->winner->candidate;
	enum claim claim = candidate_claim(groups->ranker->weigher.catalog, winner, subject, RELATION_SAME);
	struct label label = {.type = winner->type, .form = winner->form, .offset = winner->offset};
	label.evidence = claim == CLAIM_VTABLE ? EVIDENCE_EXACT
	                 : claim > CLAIM_ARM   ? EVIDENCE_DECLARED
	                                       : EVIDENCE_INFERRED;
	label.reason = weight_meaning(claim == CLAIM_ADDRESS ? verdict->winner->score.reason : claim_weight(claim));
	if (verdict->runner_up)
		label.reason = pool_format(&typing->pool, "%s; the runner-up is %s", label.reason,
		                           name_of(typing, &verdict->runner_up->candidate));
	return typing_intern_label(typing, label);
}

static void accept(struct groups *groups, uint32_t id, const struct verdict *verdict, struct subject *samples,
                   unsigned count)
{
	struct group *group = &groups->list.items[id];
	const struct typing *typing = groups->writer->typing;
	group->label = label_for(groups, verdict, samples);
	const struct label *label = &typing->labels.items[group->label];
	// What only one of the samples objects to is not what the winner was chosen in spite of.
	for (uint64_t i = 0, seen = 0; i < count; i++) {
		uint64_t objections = groups_objections(groups, label, &samples[i].sample);
		group->objections |= count > 2 ? objections & seen : objections;
		seen |= objections;
	}
	if (label->form != FORM_ONE &&
	    label->offset + label->type->size < sample_least_with_spare(&samples->sample) &&
	    !catalog_outline(groups->ranker->weigher.catalog, label->type)->is_tail_open)
		catalog_note_variable(groups->ranker->weigher.catalog, label->type);
	free(group->ranking);
	group->ranking = NULL;
	group->is_queued = false;
	groups_place_again(groups, id);
	votes_cast(&groups->votes, &groups->list.items[id], typing);
}

static void postpone(struct groups *groups, uint32_t id)
{
	struct group *group = &groups->list.items[id];
	vector_each(member, &group->members) {
		struct subject subject;
		if (group->round == ROUND_DECLARED) {
			subject_open(groups->facts, *member, NULL, &subject);
			groups_follow_parts(groups, &subject, NULL);
		} else if (group->round == ROUND_LAST && typing_label(groups->writer->typing, *member)->form) {
			writer_label(groups->writer, *member, 0,
			             (struct route){0}); // later facts have put it in doubt
		}
	}
	groups_enqueue(groups, id, group->round + 1);
}

// malloc gives a few blocks two more words, rather than keep a useless rest.
static bool has_one_size(const struct source *source, const struct sample *sample)
{
	return source->size_count == 1 ||
	       (source->size_count == 2 &&
	        source->largest_size == sample->most + 2 * (uint64_t)sample->graph->word_size);
}

// An array of one and a single value differ only by the company that they keep, so that question waits for the last
// round. But hundreds of blocks, from a source that has no other size, need not wait: following them would be slow.
static void drop_arrays_of_one(struct ranking *ranking, const struct sample *sample)
{
	const struct candidate best = ranking->list[0].candidate;
	if (!ranking->count || best.form != FORM_ONE || best.offset + 2 * best.type->size <= sample->most)
		return;
	unsigned kept = 0;
	for (unsigned i = 0; i < ranking->count; i++)
		if (ranking->list[i].candidate.type != best.type || ranking->list[i].candidate.form != FORM_ARRAY)
			ranking->list[kept++] = ranking->list[i];
	ranking->count = kept;
}

/** `is_final` moves a group without a winner on to the next round. */
static void judge(struct groups *groups, uint32_t id, bool is_final)
{
	struct subject samples[MAX_SAMPLES];
	unsigned count = open_samples(groups, id, samples);
	struct group *group = &groups->list.items[id];
	if (!count) {
		votes_withdraw(&groups->votes, group);
		groups_enqueue(groups, id, ROUND_COUNT);
		return;
	}
	if (!is_final || !group->ranking)
		rank(groups, group, samples, count);
	struct ranking ranking = *group->ranking;
	if (group->round > ROUND_DECLARED)
		votes_weigh(&groups->votes, group, &ranking);
	if (!is_final && has_one_size(group_source(groups, group), &samples->sample))
		drop_arrays_of_one(&ranking, &samples->sample);
	struct verdict verdict =
		ranking_verdict(&groups->ranker->weigher, &ranking, samples, margins[group->round]);
	if (verdict.winner)
		accept(groups, id, &verdict, samples, count);
	else if (is_final)
		postpone(groups, id);
}

void rounds_add_fact(struct groups *groups, uint32_t object, const struct fact *fact)
{
	uint32_t id = groups_add_fact(groups, object, fact);
	if (id && groups->list.items[id].members.count == EARLY_COUNT &&
	    groups->list.items[id].round <= ROUND_CLEAR)
		judge(groups, id, false);
}

/** After a change of tag, the groups that have a verdict vote under the new one. */
static void update_tag(struct groups *groups, struct family *family)
{
	const struct graph *graph = groups->facts->graph;
	if (!family_update_tag(family, graph))
		return;
	vector_each(id, &family->groups) {
		struct group *group = &groups->list.items[*id];
		votes_withdraw(&groups->votes, group);
		if (!group->label)
			continue;
		group->tag_version = family->tag_version;
		group->tag_value = tag_read(graph, &family->tag, &group->first);
		votes_cast(&groups->votes, group, groups->writer->typing);
	}
}

static int compare_margins(const void *left, const void *right, void *context)
{
	const struct group *list = context;
	uint32_t one = *(const uint32_t *)left, other = *(const uint32_t *)right;
	return list[one].margin != list[other].margin ? COMPARE(list[one].margin, list[other].margin)
	                                              : COMPARE(other, one);
}

/** Ranks all that wait for the round, so that each has voted before any is judged. */
static void begin_round(struct groups *groups, enum round round)
{
	u32_vector waiting = groups->waiting[round], *ranked = &groups->ranked[round];
	groups->waiting[round] = (u32_vector){0};
	vector_each(id, &waiting) {
		struct family *family = groups_family(groups, groups->list.items[*id].source);
		if (round > ROUND_DECLARED)
			update_tag(groups, family);
		if (groups->list.items[*id].tag_version != family->tag_version)
			groups_place_again(groups, *id);
		struct subject samples[MAX_SAMPLES];
		struct group *group = &groups->list.items[*id];
		if (group->label || !group->is_queued || group->round != round)
			continue;
		unsigned count = open_samples(groups, *id, samples);
		if (count &&
		    (!group->ranking || round == ROUND_CLEAR || group->ranked_at != groups->writer->written))
			rank(groups, group, samples, count);
		group->margin =
			count ? ranking_verdict(&groups->ranker->weigher, group->ranking, samples, margins[round])
					.margin
			      : 0;
		vector_push(ranked, *id);
	}
	vector_free(&waiting);
	if (ranked->count)
		qsort_r(ranked->items, ranked->count, sizeof *ranked->items, compare_margins, groups->list.items);
}

bool rounds_judge_next(struct groups *groups, enum round last)
{
	for (enum round round = 0; round <= last; round++) {
		if (groups->ranked[round].count) {
			uint32_t id = vector_pop(&groups->ranked[round]);
			const struct group *group = &groups->list.items[id];
			if (group->is_queued && group->round == round)
				judge(groups, id, true);
			return true;
		}
		if (groups->waiting[round].count) {
			begin_round(groups, round);
			return true;
		}
	}
	return false;
}

void rounds_retry(struct groups *groups)
{
	for (uint32_t id = 1; id < groups->list.count; id++) {
		const struct group *group = &groups->list.items[id];
		if (!group->label && !group->is_queued && group->members.count &&
		    group->ranked_at != groups->writer->written)
			groups_enqueue(groups, id, ROUND_LAST);
	}
}

void rounds_explain_rest(struct groups *groups)
{
	struct typing *typing = groups->writer->typing;
	for (uint32_t id = 1; id < groups->list.count; id++) {
		const struct group *group = &groups->list.items[id];
		const struct ranked *best = group->ranking && group->ranking->count ? group->ranking->list : NULL;
		if (!best || best->score.bits <= weight_bits(WEIGHT_LEAST_MARGIN))
			continue;
		AUTO_TEXT reason = {0};
		unsigned named = 0;
		for (const struct ranked *entry = best;
		     entry < best + group->ranking->count && named < MAX_NAMED &&
		     entry->score.bits > best->score.bits - weight_bits(WEIGHT_FAIR_MARGIN);
		     entry++) {
			const char *name =
				entry->candidate.form == FORM_PART ? NULL : name_of(typing, &entry->candidate);
			text_add(&reason, named++ ? " or " : "it could be ");
			text_format(&reason, name ? "%s" : "something with %s in it",
			            name ? name : entry->candidate.type->name);
		}
		text_add(&reason, named > 1 ? "" : ", but too little says so");
		uint32_t label = typing_intern_label(
			typing, (struct label){.reason = pool_intern(&typing->pool, reason.items)});
		vector_each(member, &group->members)
			if (packed_get(&groups->group_of, *member) == id && !typing_label(typing, *member)->form)
				writer_label(groups->writer, *member, label, (struct route){0});
	}
}
