// Every type that fits the group's size is held against samples of the group. One contradicted field rules a type
// out. The best of the rest wins only if it leads by a margin, and, unless a declaration has already narrowed the
// choice, only with enough evidence of its own.
#include "typing/judge.h"

#include "base/text.h"
#include "typing/bytes.h"

#include <ctype.h>

enum { MANY_SAMPLES = 8, SHORTEST_WORD = 3 };

static const float MARGIN = 1.5F, MARGIN_OF_FEW = 3, ENOUGH = 6, ENOUGH_OF_FEW = 10, ENOUGH_OF_TAILED = 3;
static const float NAME_BITS = 6, EXPECTED_BITS = 3, LENGTH_BITS = 4, TAIL_COST = 2, STRAY_POINTER_COST = 4;
static const float NEIGHBOUR_BITS = 1.5F, SAME_KIND_BITS = 10;

struct contender {
	struct type *type;
	enum form form;
	struct match match;
	float favour; // the part of its bits that only breaks ties
};

struct contest {
	struct typer *typer;
	const struct question *question;
	const struct sample *samples;
	size_t count;
	struct contender best, second;
	bool had_candidates;

	// A struct that is known to lie in each sample; or NULL.
	struct type *part;
	uint64_t part_offset;
	struct match part_match;
};

/** Whether the last word of the enumerator, as in VALUE_PAIR or NodeKindCall, occurs in the name. */
static bool echoes(const char *enumerator, const char *name)
{
	const char *word = enumerator;
	for (const char *at = enumerator; at && *at; at++)
		if (at > enumerator &&
		    (at[-1] == '_' || (isupper((unsigned char)*at) && islower((unsigned char)at[-1]))))
			word = at;
	return word && name && strlen(word) >= SHORTEST_WORD && strcasestr(name, word);
}

// Of a struct and another that only wraps it, the inner one is true in either case.
static bool is_same_answer(const struct contest *contest, const struct contender *outer,
                           const struct contender *inner)
{
	return outer->type && inner->type && outer->form == inner->form &&
	       (outer->type->name == inner->type->name ||
	        (outer->type->size == inner->type->size &&
	         type_contains(contest->typer->types, outer->type, 0, inner->type)));
}

static void enter(struct contest *contest, struct contender contender)
{
	struct contender *best = &contest->best;
	if (is_same_answer(contest, best, &contender) || is_same_answer(contest, &contender, best)) {
		bool is_inner = is_same_answer(contest, best, &contender);
		if (contender.match.bits > best->match.bits ||
		    (contender.match.bits == best->match.bits && is_inner))
			*best = contender;
	} else if (!best->type || contender.match.bits > best->match.bits) {
		contest->second = *best;
		*best = contender;
	} else if (!contest->second.type || contender.match.bits > contest->second.match.bits) {
		contest->second = contender;
	}
}

/** Whether nearly every sample has a pointer to the start of an object in the slack after the type. */
static bool has_stray_pointer(const struct contest *contest, uint64_t size)
{
	const struct graph *graph = contest->typer->graph;
	size_t word = align_up(size, graph->word_size) >> graph->word_shift, strays = 0;
	for (size_t i = 0; i < contest->count; i++) {
		const struct sample *sample = &contest->samples[i];
		if (word >= sample->size >> graph->word_shift)
			return false;
		strays += word_is_pointer(sample->kinds[word]);
	}
	return 8 * strays >= 7 * contest->count;
}

static bool counts_tail(const struct contest *contest, const struct layout *layout, const struct member *member)
{
	struct room room = contest->question->room;
	for (size_t i = 0; i < contest->count; i++) {
		const struct sample *sample = &contest->samples[i];
		uint64_t count = member_value(contest->typer->graph, sample->object, sample->offset, member);
		uint64_t size = layout->tail_offset + count * layout->tail_element->size;
		if (!count || count > room.most || size > room.most ||
		    size + layout->type->size - layout->tail_offset + 1 < room.least)
			return false;
	}
	return true;
}

static float weigh_tail(const struct contest *contest, const struct layout *layout)
{
	if (!layout->tail_element)
		return -TAIL_COST;
	members_each(member, contest->typer->types, layout->type)
		if (member->type->kind == TYPE_INTEGER && counts_tail(contest, layout, member))
			return LENGTH_BITS - TAIL_COST;
	// Characters that nothing counts must end in a zero, and where the object ends.
	size_t texts = 0;
	for (size_t i = 0; i < contest->count; i++)
		texts += bytes_are_only_text(contest->typer->graph, contest->samples[i].object,
		                             contest->samples[i].offset + layout->tail_offset);
	bool is_short = contest->question->room.most < layout->tail_offset + 16;
	return layout->tail_element->kind != TYPE_CHAR || is_short || 2 * texts >= contest->count ? -TAIL_COST
	                                                                                          : -4 * TAIL_COST;
}

static bool has_base(struct contest *contest, struct type *type, enum form form)
{
	const struct question *question = contest->question;
	if (type_is_record(question->base))
		return type_contains(contest->typer->types, type, question->offset, question->base);
	if (!question->offset)
		return true;
	const struct layout *layout = layout_of(contest->typer->typing->values, type);
	if (question->base->kind == TYPE_CHAR)
		return form == FORM_TAILED && layout->tail_element && layout->tail_offset == question->offset &&
		       layout->tail_element->kind == TYPE_CHAR;
	members_each(member, contest->typer->types, type)
		if (member->offset == question->offset)
			return true;
	return false;
}

static bool has_payload(const struct contest *contest, struct type *type)
{
	for (const struct sample *sample = contest->samples; sample < contest->samples + contest->count; sample++)
		if (!typer_points_at_payload(contest->typer, type, sample->object, sample->offset))
			return false;
	return true;
}

static void find_part(struct contest *contest)
{
	const struct question *question = contest->question;
	const struct sample *first = contest->samples;
	const struct label *label = typing_label(contest->typer->typing, first->object);
	if (type_is_record(question->base)) {
		contest->part = question->base;
		contest->part_offset = question->offset;
	} else if (label->form == FORM_PART && label->offset >= first->offset) {
		contest->part = label->type;
		contest->part_offset = label->offset - first->offset;
	}
	if (contest->part)
		contest->part_match = match_one(contest->typer, contest->part, first->object,
		                                first->offset + contest->part_offset);
}

// A type that has the known part in a union must not lose to one that has it in plain sight.
static void credit_hidden_part(const struct contest *contest, struct type *type, struct match *match)
{
	uint64_t offset = contest->part_offset;
	if (contest->part && contest->part_match.bits > 0 &&
	    match_overlooks(contest->typer, type, (struct range){offset, offset + contest->part->size}) &&
	    type_contains(contest->typer->types, type, offset, contest->part)) {
		match->bits += contest->part_match.bits;
		match->is_strong |= contest->part_match.is_strong;
	}
}

static bool is_candidate(struct contest *contest, struct type *type, enum form form)
{
	const struct question *question = contest->question;
	bool is_system = type_is_system(type);
	if (type != question->base && ((is_system && !question->allows_system) || type->kind == TYPE_UNION))
		return false;
	if (form == FORM_TAILED && !layout_of(contest->typer->typing->values, type)->tail_element &&
	    !has_payload(contest, type))
		return false;
	return has_base(contest, type, form);
}

static struct match match_contents(const struct contest *contest, struct type *type, enum form form,
                                   unsigned patience)
{
	struct typer *typer = contest->typer;
	struct match match = match_samples(typer, type, contest->samples, contest->count, patience);
	if (contest->question->looks_ahead && !match.contradictions && match.bits >= ENOUGH - MARGIN) {
		typer->looks_ahead = true;
		match = match_samples(typer, type, contest->samples, contest->count, patience);
		typer->looks_ahead = false;
	}
	credit_hidden_part(contest, type, &match);
	if (form == FORM_ONE && type->size > SAMPLE_BYTES && !match.contradictions &&
	    match_has_same_pointers(typer, type, contest->samples)) {
		match.bits += STRONG_BITS;
		match.is_strong = true;
	}
	return match;
}

/** What speaks for the type apart from its members: the declaration, other objects and the tag's name. */
static struct match weigh_circumstances(const struct contest *contest, struct type *type)
{
	const struct question *question = contest->question;
	const struct tag *tag = &layout_of(contest->typer->typing->values, question->base)->tag;
	struct match match = {2 * MARGIN_OF_FEW - MARGIN}; // the declaration is usually the whole truth
	if (type != question->base)
		match = precedents_match(contest->typer, type, tag->type && !question->offset ? tag : NULL,
		                         contest->samples, contest->count);
	if (echoes(question->tag_name, type->name))
		match.bits += NAME_BITS;
	if (type == question->expected)
		match.bits += question->is_same_kind ? SAME_KIND_BITS : EXPECTED_BITS;
	return match;
}

// A struct is often declared beside the one that owns it through a general container.
static bool is_neighbour(const struct contest *contest, struct type *type)
{
	const struct question *question = contest->question;
	uint16_t file = type_notes_of(contest->typer->typing, type)->file;
	return file && !type_is_record(question->base) &&
	       (file == question->files[0] || file == question->files[1]);
}

static void try_type(struct contest *contest, struct type *type, enum form form)
{
	const struct question *question = contest->question;
	if (!is_candidate(contest, type, form))
		return;
	contest->had_candidates |= type != question->base;
	// That a struct has the base so far inside says much by itself.
	bool is_inside = question->offset && type_is_record(question->base);
	unsigned patience = !question->is_last_try ? 0 : is_inside ? 4 : 1;
	struct match match = match_contents(contest, type, form, patience);
	match.bits -= (float)match.contradictions * (is_inside ? 3 : STRONG_BITS);
	if (match.contradictions > patience || (match.contradictions && (!match.is_strong || match.bits < 3)))
		return;
	if (form == FORM_TAILED)
		match.bits += weigh_tail(contest, layout_of(contest->typer->typing->values, type));
	else if (has_stray_pointer(contest, type->size))
		match.bits -= STRAY_POINTER_COST;
	struct match circumstances = weigh_circumstances(contest, type);
	float favour = is_neighbour(contest, type) ? NEIGHBOUR_BITS : 0;
	match.bits += circumstances.bits + favour;
	match.is_strong |= circumstances.is_strong;
	enter(contest, (struct contender){type, form, match, favour});
}

static void try_array(struct contest *contest, struct type *element)
{
	for (const struct sample *sample = contest->samples; sample < contest->samples + contest->count; sample++)
		if (typer_has_payload(contest->typer, element, sample->object, sample->offset))
			return;
	struct match match = {0};
	AUTO_FREE struct sample *samples = NEW_ARRAY(struct sample, contest->count);
	for (uint64_t at = 0;
	     at + element->size <= min_u64(contest->question->room.least + element->size - 1, SAMPLE_BYTES);
	     at += element->size) {
		for (size_t i = 0; i < contest->count; i++)
			sample_read(contest->typer, contest->samples[i].object, contest->samples[i].offset + at,
			            element->size, &samples[i]);
		struct match one = match_samples(contest->typer, element, samples, contest->count, 0);
		match.bits += one.bits;
		match.contradictions += one.contradictions;
	}
	const struct layout *layout = layout_of(contest->typer->typing->values, element);
	match.bits -= layout->is_recursive ? MARGIN_OF_FEW : 0;
	if (!match.contradictions && !(layout->is_recursive && layout->tag.type))
		enter(contest, (struct contender){element, FORM_ARRAY, match});
}

static struct match match_arm(const struct contest *contest, struct type *type)
{
	struct typer *typer = contest->typer;
	struct room room = contest->question->room;
	size_t texts = 0;
	for (size_t i = 0; i < contest->count; i++)
		texts += bytes_are_text(typer->graph, contest->samples[i].object, contest->samples[i].offset);
	float text_bits = 2 * texts > contest->count ? 5 : -1;
	if (type->kind == TYPE_CHAR || !type->size)
		return (struct match){type->size ? text_bits : 0};
	const struct layout *layout = layout_of(typer->typing->values, type);
	struct match match = match_samples(typer, type, contest->samples, contest->count, 0);
	match.contradictions += layout->least_size > room.most;
	if (layout->tail_element) // it fits any size, so its tail must look right
		match.bits += 2 + TAIL_COST + weigh_tail(contest, layout);
	else if (type_is_record(type) && type->size >= room.least)
		match.bits += 3;
	return match;
}

static void try_arms(struct contest *contest)
{
	const struct question *question = contest->question;
	for (const struct arm *arm = question->arms; arm < question->arms + question->arm_count; arm++) {
		struct match match = match_arm(contest, arm->type);
		match.bits += echoes(question->tag_name, arm->name) || echoes(question->tag_name, arm->type->name)
		                      ? NAME_BITS
		                      : 0;
		if (!match.contradictions)
			enter(contest, (struct contender){arm->type, FORM_ONE, match});
	}
}

// A header that points at the rest of its own block ends shortly before where it points.
static void try_headers(struct contest *contest)
{
	const struct graph *graph = contest->typer->graph;
	const struct sample *sample = contest->samples;
	uint64_t depth = UINT64_MAX;
	for (size_t word = 0; word < sample->size >> graph->word_shift; word++) {
		uint64_t at = word << graph->word_shift;
		uint64_t to = load_number(sample->bytes + at, graph->word_size) -
		              graph->objects->starts[sample->object] - sample->offset;
		if (sample->kinds[word] == WORD_HEAP && sample->targets[word] == sample->object && to > at)
			depth = min_u64(depth, to);
	}
	if (depth == UINT64_MAX)
		return;
	struct room room = {depth - min_u64(depth - 1, LONGEST_PAYLOAD_GAP - 1), depth};
	const type_vector *headers = typer_types_of_size(contest->typer, room);
	vector_each(type, headers)
		if ((*type)->size < contest->question->room.least &&
		    !layout_of(contest->typer->typing->values, *type)->tail_element)
			try_type(contest, *type, FORM_TAILED);
}

static void try_all(struct contest *contest)
{
	const struct question *question = contest->question;
	struct type *base = question->base;
	find_part(contest);
	const type_vector *fitting = typer_types_of_size(contest->typer, question->room);
	vector_each(type, fitting)
		if (!layout_of(contest->typer->typing->values, *type)->tail_element || question->is_exact_size)
			try_type(contest, *type, FORM_ONE);
	if (question->is_exact_size)
		return;
	const type_vector *tailed = typer_types_with_tail(contest->typer);
	vector_each(type, tailed)
		if ((*type)->size <= question->room.most)
			try_type(contest, *type, FORM_TAILED);
	try_headers(contest);
	struct type *expected = question->expected;
	if (question->is_same_kind && expected->size < question->room.least &&
	    room_fits_loosely(contest->typer, question->room, expected->size) &&
	    !layout_of(contest->typer->typing->values, expected)->tail_element)
		try_type(contest, expected, FORM_ONE);
	if (type_is_record(base) && !question->offset && base->size < question->room.least &&
	    room_fits_array(question->room, base->size) && contest->had_candidates)
		try_array(contest, base);
}

struct verdict judge(struct typer *typer, const struct question *question, const struct sample *samples,
                     size_t count)
{
	struct contest contest = {typer, question, samples, count};
	if (question->arm_count)
		try_arms(&contest);
	else
		try_all(&contest);
	const struct contender *best = &contest.best;
	bool is_narrowed = question->arm_count || type_is_record(question->base), has_many = count >= MANY_SAMPLES;
	float margin = question->is_early ? STRONG_BITS : has_many || is_narrowed ? MARGIN : MARGIN_OF_FEW;
	float enough = is_narrowed ? -TAIL_COST : has_many ? ENOUGH : ENOUGH_OF_FEW;
	if (best->form == FORM_TAILED && best->type != question->base &&
	    layout_of(typer->typing->values, question->base)->tag.type)
		enough = ENOUGH_OF_TAILED; // such a type fits the objects of every tag
	bool is_proven = is_narrowed || best->match.is_strong || (has_many && !question->needs_strong_proof);
	bool wins = best->type && best->match.bits - best->favour >= enough && is_proven &&
	            (!contest.second.type || best->match.bits - contest.second.match.bits >= margin);
	return (struct verdict){wins ? best->type : NULL, best->form, best->match.contradictions,
	                        best->match.bits < ENOUGH && !best->match.is_strong, contest.had_candidates};
}
