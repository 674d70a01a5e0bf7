// Holding every struct of a size against every block would cost their product. So that is done once for each look
// of a block, which is its size, its facts, the kinds of its words and the types that they point at. It leaves a
// shortlist, which is all that other blocks of that look are weighed against.
#include "typing/weighing/ranking.h"

#include <math.h>

enum { SHORTLIST = 24, WORDS_OF_LOOK = 24, LEAST_BUFFER = 128 };

struct shortlist {
	unsigned count;
	struct candidate candidates[];
};

/** Keeps the `capacity` best. Of equals, the earlier comes first. */
static void insert(struct ranked *list, unsigned *count, unsigned capacity, struct ranked entry)
{
	unsigned at = *count;
	if (!isfinite(entry.score.bits) || (at == capacity && entry.score.bits <= list[at - 1].score.bits))
		return;
	*count += at < capacity;
	for (at = *count - 1; at && list[at - 1].score.bits < entry.score.bits; at--)
		list[at] = list[at - 1];
	list[at] = entry;
}

void ranking_sort(struct ranking *ranking)
{
	unsigned count = ranking->count;
	ranking->count = 0;
	for (unsigned i = 0; i < count; i++)
		insert(ranking->list, &ranking->count, MAX_RANKED, ranking->list[i]);
}

static uint64_t look_of(const struct weigher *weigher, struct subject *subject, enum reach reach)
{
	struct sample *sample = &subject->sample;
	uint64_t word_size = sample->graph->word_size;
	uint64_t look = subject_key(subject) + reach;
	if (reach == REACH_NAMED) // those are few, and all are kept
		return look;
	look = hash_pair(look, sample_shape_at(sample, sample->start, WORDS_OF_LOOK));
	for (uint64_t at = sample->start; at < min_u64(sample->most, WORDS_OF_LOOK * word_size); at += word_size) {
		struct word word = sample_word(sample, at);
		const struct label *label =
			word.kind == WORD_HEAP ? typing_label(weigher->typing, word.target) : NULL;
		if (label && label->type)
			look = hash_pair(look + at, label->type->id);
	}
	// The list is made again whenever twice as many types have been found in blocks of varying size.
	return look + (reach == REACH_ALL ? (uint64_t)ilogb((double)weigher->catalog->variable.count + 1) : 0);
}

static const struct shortlist *shortlist_for(struct ranker *ranker, struct subject *subject, enum reach reach)
{
	uint64_t look = look_of(&ranker->weigher, subject, reach);
	struct shortlist *shortlist = map_get_pointer(&ranker->shortlists, look);
	if (shortlist)
		return shortlist;
	candidate_vector all = {0};
	candidates_list(ranker->weigher.catalog, subject, reach, &all);
	struct weigher quick = ranker->weigher;
	quick.looks_ahead = false;
	struct ranked best[SHORTLIST];
	unsigned count = 0;
	vector_each(candidate, &all) {
		struct ranked entry = {.candidate = *candidate};
		if (all.count > SHORTLIST)
			entry.score = weigh_block(&quick, candidate, subject, &(struct circumstances){0});
		insert(best, &count, SHORTLIST, entry);
	}
	vector_free(&all);
	shortlist = pool_allocate(&ranker->pool, sizeof *shortlist + count * sizeof(struct candidate));
	for (; shortlist->count < count; shortlist->count++)
		shortlist->candidates[shortlist->count] = best[shortlist->count].candidate;
	map_put_pointer(&ranker->shortlists, look, shortlist);
	return shortlist;
}

struct comparison {
	struct ranker *ranker;
	struct subject *samples;
	unsigned count;
	const struct circumstances *circumstances;
	struct ranking *ranking;
	struct ranking named; // as it was before any others had entered
	struct map entered;
};

static bool is_convincing(struct score score)
{
	return !score.objections && score.bits >= weight_bits(WEIGHT_UNKNOWN) + weight_bits(WEIGHT_LEAST_MARGIN);
}

/**
 * Whether pointers or a counter mark out the whole of a large block as an array of numbers. Stale bytes in its
 * unused part then prove nothing.
 */
static bool is_measured_buffer(const struct subject *subject, const struct candidate *array)
{
	const struct sample *sample = &subject->sample;
	if (array->form != FORM_ARRAY || sample->least < LEAST_BUFFER)
		return false;
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++)
		if (fact->type == array->type && fact->offset >= sample->least)
			return true;
	return count_beside(sample, subject->facts, array->offset, array->type->size);
}

/** Whether `other` could only win against the type that a pointer names by being more particular. */
static bool is_stranger(struct catalog *catalog, const struct subject *subject, const struct ranked *named,
                        const struct candidate *other)
{
	const struct candidate *candidate = &named->candidate;
	struct type *type = candidate->type;
	bool fills = candidate->form == FORM_ARRAY ? candidate->end >= subject->sample.least
	                                           : candidate->form == FORM_ONE;
	if (!fills || !is_convincing(named->score) || candidate->offset != subject->sample.start || !type->size)
		return false;
	enum claim claim = candidate_claim(catalog, candidate, subject, RELATION_SAME);
	if (claim == CLAIM_ADDRESS || candidate_claim(catalog, other, subject, RELATION_SAME) > CLAIM_ADDRESS)
		return false;
	if (!type_is_record(type) && type->kind != TYPE_POINTER) // an array of anything is bytes
		return claim > CLAIM_ARM && (other->form == FORM_ARRAY || type_is_system(other->type) ||
		                             is_measured_buffer(subject, candidate));
	if (candidate_claim(catalog, other, subject, RELATION_MEMBER) > CLAIM_ADDRESS)
		return other->type->size == type->size ||
		       (candidate->form == FORM_ARRAY && other->form == FORM_ARRAY &&
		        count_beside(&subject->sample, subject->facts, candidate->offset, type->size) > 1);
	return claim > CLAIM_ARM || other->form == FORM_ARRAY;
}

// Many types match a little better than the true one, by having a typed pointer where that has a `void *`. So while
// a declared type fills the block and no member objects, only types that are named too, or that add to it, may
// compete.
static bool may_compete(const struct comparison *comparison, const struct candidate *candidate)
{
	for (unsigned i = 0; i < comparison->named.count; i++)
		if (is_stranger(comparison->ranker->weigher.catalog, comparison->samples,
		                &comparison->named.list[i], candidate))
			return false;
	return true;
}

/** A candidate so far behind on the first sample is not held against the others. */
static bool is_hopeless(const struct ranking *ranking, struct score first)
{
	return ranking->count && first.bits + 2 * -weight_bits(WEIGHT_IMPOSSIBLE) < ranking->list[0].score.bits;
}

static void enter(struct comparison *comparison, const struct candidate *candidate)
{
	if (!candidate->form || !map_claim(&comparison->entered, candidate_key(candidate)) ||
	    !may_compete(comparison, candidate))
		return;
	struct ranked entry = {.candidate = *candidate};
	for (unsigned i = 0; i < comparison->count; i++) {
		score_merge(&entry.score, weigh_block(&comparison->ranker->weigher, candidate,
		                                      &comparison->samples[i], comparison->circumstances));
		if (!i && is_hopeless(comparison->ranking, entry.score))
			return;
	}
	entry.score.bits /= (float)comparison->count;
	insert(comparison->ranking->list, &comparison->ranking->count, MAX_RANKED, entry);
}

// The structs of a stripped program are in nobody's DWARF. One of a library that fits its block does so by chance.
static bool is_stripped(const struct ranker *ranker)
{
	return ranker->weigher.catalog->types->program->is_stripped;
}

static void enter_shortlist(struct comparison *comparison, enum reach reach)
{
	const struct shortlist *shortlist = shortlist_for(comparison->ranker, comparison->samples, reach);
	for (unsigned i = 0; i < shortlist->count; i++)
		if (reach != REACH_ALL || !is_stripped(comparison->ranker) ||
		    !type_is_system(shortlist->candidates[i].type))
			enter(comparison, &shortlist->candidates[i]);
	if (reach == REACH_NAMED)
		comparison->named = *comparison->ranking;
}

/** Whether the best of the declared types leaves nothing to explain. */
static bool is_satisfying(struct catalog *catalog, const struct ranking *ranking, const struct subject *subject)
{
	const struct ranked *best = ranking->list;
	if (!ranking->count || !is_convincing(best->score) || best->candidate.form == FORM_PART)
		return false;
	if (best->candidate.type->kind == TYPE_CHAR)
		return subject->facts[0].offset == subject->sample.start && weight_is_text(best->score.reason);
	if (best->candidate.form == FORM_TAILED)
		return catalog_outline(catalog, best->candidate.type)->tail_element;
	return type_is_record(best->candidate.type) || best->candidate.type->kind == TYPE_POINTER;
}

static bool may_be_anything(const struct subject *subject)
{
	for (unsigned i = 0; subject->fact_count && i < fact_type_count(subject->facts); i++)
		if (fact_type(subject->facts, i)->kind <= TYPE_OPAQUE)
			return true;
	return !subject->fact_count;
}

static void enter_bytes(struct comparison *comparison)
{
	struct catalog *catalog = comparison->ranker->weigher.catalog;
	const struct sample *sample = &comparison->samples->sample;
	struct type *types[] = {catalog->types->char_type, catalog->types->byte_type};
	for (size_t i = 0; i < LENGTH(types); i++) {
		struct candidate candidate = candidate_array(catalog, sample, types[i], sample->start);
		enter(comparison, &candidate);
	}
}

void rank_candidates(struct ranker *ranker, struct subject *samples, unsigned count,
                     const struct circumstances *circumstances, const struct candidate *suggested,
                     struct ranking *ret)
{
	struct comparison comparison = {.ranker = ranker,
	                                .samples = samples,
	                                .count = count,
	                                .circumstances = circumstances,
	                                .ranking = ret};
	ret->count = 0;
	enter_shortlist(&comparison, REACH_NAMED);
	enter_shortlist(&comparison, REACH_RELATED);
	for (; suggested->type; suggested++)
		enter(&comparison, suggested);
	bool is_open = may_be_anything(samples), is_held = circumstances->is_foreign || circumstances->is_system;
	if (is_open && is_stripped(ranker))
		enter_bytes(&comparison);
	if (is_open ? !is_held || !is_stripped(ranker)
	            : ranker->weigher.looks_ahead && !is_satisfying(ranker->weigher.catalog, ret, samples))
		enter_shortlist(&comparison, REACH_ALL);
	map_free(&comparison.entered);
}

void ranker_free(struct ranker *ranker)
{
	map_free(&ranker->shortlists);
	pool_free(&ranker->pool);
}

enum claim candidate_claim(struct catalog *catalog, const struct candidate *candidate,
                           const struct subject *subject, enum relation least)
{
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++)
		for (unsigned i = 0; i < fact_type_count(fact); i++)
			if (candidate_relation(catalog, candidate, fact->offset, fact_type(fact, i)) >= least)
				return fact->claim;
	return CLAIM_ADDRESS;
}

static bool have_one_type(const struct candidate *one, const struct candidate *other)
{
	return one->form != FORM_PART && other->form != FORM_PART &&
	       (one->type->name == other->type->name ||
	        (one->type->kind == TYPE_CHAR && other->type->kind == TYPE_CHAR));
}

static bool have_one_name(const struct candidate *one, const struct candidate *other)
{
	return have_one_type(one, other) && (one->form == FORM_ARRAY) == (other->form == FORM_ARRAY);
}

/** Whether `inner` is what a pointer names, and is true even if `outer` is the whole truth. */
static bool is_safe_beside(const struct weigher *weigher, const struct subject *subject,
                           const struct candidate *inner, const struct candidate *outer)
{
	struct catalog *catalog = weigher->catalog;
	return inner->form == FORM_ONE && !seems_abstract(weigher, inner->type) && outer->form != FORM_PART &&
	       inner->offset == outer->offset &&
	       candidate_claim(catalog, inner, subject, RELATION_SAME) != CLAIM_ADDRESS &&
	       candidate_relation(catalog, outer, inner->offset, inner->type) == RELATION_MEMBER;
}

struct verdict ranking_verdict(const struct weigher *weigher, const struct ranking *ranking,
                               const struct subject *subject, enum weight margin)
{
	if (!ranking->count)
		return (struct verdict){.margin = -INFINITY};
	const struct ranked *best = ranking->list, *end = ranking->list + ranking->count;
	bool is_last = margin == WEIGHT_LEAST_MARGIN;
	for (const struct ranked *other = best + 1; is_last && other < end; other++)
		if (ranking->list[0].score.bits - other->score.bits < weight_bits(margin) &&
		    is_safe_beside(weigher, subject, &other->candidate, &best->candidate))
			best = other;
	struct verdict verdict = {.margin = best->score.bits - weight_bits(WEIGHT_UNKNOWN)};
	for (const struct ranked *other = ranking->list; other < end; other++) {
		if (other == best || have_one_name(&best->candidate, &other->candidate))
			continue;
		if (!verdict.runner_up && other->candidate.form != FORM_PART &&
		    other->score.bits > weight_bits(WEIGHT_UNKNOWN))
			verdict.runner_up = other;
		if (!is_last || !(have_one_type(&best->candidate, &other->candidate) ||
		                  is_safe_beside(weigher, subject, &best->candidate, &other->candidate)))
			verdict.margin = fminf(verdict.margin, best->score.bits - other->score.bits);
	}
	verdict.winner = verdict.margin >= weight_bits(margin) && best->candidate.form != FORM_PART ? best : NULL;
	return verdict;
}
