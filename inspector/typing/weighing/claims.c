// How well a candidate explains the pointers to its block.
#include "typing/weighing/judged.h"

#include <math.h>

enum weight claim_weight(enum claim claim)
{
	static const enum weight weights[] = {WEIGHT_ADDRESS_CLAIM, WEIGHT_ARM_CLAIM, WEIGHT_UNSURE_CLAIM,
	                                      WEIGHT_DECLARED_CLAIM, WEIGHT_VTABLE_CLAIM};
	return weights[claim];
}

static float weigh_address(const struct judged *judged, uint64_t offset)
{
	const struct candidate *candidate = judged->candidate;
	const struct outline *outline = judged->outline;
	if (offset < candidate->offset)
		return 0;
	uint64_t inset =
		(offset - candidate->offset) % (candidate->form == FORM_ARRAY ? candidate->type->size : UINT64_MAX);
	if (candidate->type->kind == TYPE_CHAR || !inset)
		return candidate->type->kind == TYPE_CHAR ? 0 : weight_bits(WEIGHT_ADDRESS_CLAIM);
	bool is_at_member = inset == outline->tail_offset || inset >= candidate->type->size;
	for (unsigned i = 0; i < outline->slot_count && !is_at_member; i++)
		is_at_member = outline->slots[i].offset == inset;
	return is_at_member ? 0 : weight_bits(WEIGHT_ADDRESS_OF_NOTHING);
}

static enum weight weigh_membership(const struct judged *judged, struct type *type, uint64_t offset)
{
	if (!type_is_record(type))
		return judged->outline->is_tail_open &&
		                       offset == judged->candidate->offset + judged->outline->tail_offset
		               ? WEIGHT_CLAIM_ON_MEMBER
		               : WEIGHT_CLAIM_ON_SCALAR;
	if (offset != judged->sample->start)
		return WEIGHT_CLAIM_ON_MEMBER;
	if (judged->is_named || (type->kind == TYPE_UNION ? type->size > judged->candidate->type->size
	                                                  : catalog_is_base(judged->catalog, type)))
		return WEIGHT_CLAIM_ON_BASE;
	return sample_ends_at(judged->sample, offset + type->size) ? WEIGHT_CLAIM_ON_WRAPPED
	                                                           : WEIGHT_CLAIM_ON_FIRST_MEMBER;
}

/** Whether a `char *` points at its start. Others that point into it are then only places in the buffer. */
static bool is_buffer(const struct subject *subject)
{
	const struct fact *fact = subject->facts;
	return fact->type->kind == TYPE_CHAR && fact->claim > CLAIM_ARM && fact->offset == subject->sample.start;
}

enum relation judged_relation(const struct judged *judged, const struct fact *fact, struct type *type)
{
	const struct candidate *candidate = judged->candidate;
	enum relation relation = candidate_relation(judged->catalog, candidate, fact->offset, type);
	if (relation == RELATION_MEMBER && type->kind == TYPE_CHAR && is_buffer(judged->subject))
		return RELATION_OTHER;
	if (relation != RELATION_MEMBER || fact->offset != candidate->offset)
		return relation;
	// Any struct is made of bytes, and a derived class would have a vtable of its own.
	bool is_empty_talk = type->kind == TYPE_CHAR || (fact->claim == CLAIM_VTABLE &&
	                                                 !catalog_wraps(judged->catalog, candidate->type, type));
	return is_empty_talk ? RELATION_OTHER : relation;
}

static float weigh_claim(const struct judged *judged, const struct fact *fact, struct type *type)
{
	if (type->kind == TYPE_VOID)
		return judged->is_declared ? 0 : weigh_address(judged, fact->offset);
	float bits = weight_bits(claim_weight(fact->claim));
	switch (judged_relation(judged, fact, type)) {
	case RELATION_SAME:
		return bits;
	case RELATION_MEMBER:
		return bits + weight_bits(weigh_membership(judged, type, fact->offset));
	case RELATION_ALIKE:
		return bits + weight_bits(WEIGHT_CLAIM_ON_SIBLING);
	case RELATION_SPARE:
		return judged->is_declared && type->size > 1 && judged->candidate->type->size
		               ? weight_bits(WEIGHT_CLAIM_ON_SPARE_BYTES)
		               : 0;
	default:
		return 0;
	}
}

// Facts of one type count as one, by their mean.
void weigh_facts(struct judged *judged)
{
	const struct fact *facts = judged->subject->facts, *end = facts + judged->subject->fact_count;
	for (const struct fact *fact = facts; fact < end; fact++) {
		for (unsigned i = 0; i < fact_type_count(fact); i++) {
			struct type *type = fact_type(fact, i);
			enum relation relation =
				type->kind == TYPE_VOID ? RELATION_OTHER : judged_relation(judged, fact, type);
			judged->is_declared |=
				relation >= (type_is_record(type) ? RELATION_ALIKE : RELATION_MEMBER);
			judged->is_named |= relation == RELATION_SAME;
		}
	}
	for (const struct fact *fact = facts; fact < end; fact++) {
		float best = -INFINITY, peers = 0;
		for (unsigned i = 0; i < fact_type_count(fact); i++)
			best = fmaxf(best, weigh_claim(judged, fact, fact_type(fact, i)));
		for (const struct fact *peer = facts; peer < end; peer++)
			peers += fact_type(peer, 0) == fact_type(fact, 0);
		judged->score.bits += best / peers;
	}
}
