#include "values/forms.h"

/** No array has more slots, so that their bytes can be counted without overflow. */
#define MAX_SLOTS (UINT64_C(1) << 40)

bool clause_slots(const struct clause *clause, struct evaluation *evaluation, struct slots *ret)
{
	ret->subject = evaluate(evaluation, clause->subject);
	ret->target = clause->is_pointer ? evaluation_word(evaluation, ret->subject) : ret->subject;
	if (!ret->target) {
		*ret = (struct slots){.subject = ret->subject};
		return !evaluation->has_failed;
	}
	ret->first = evaluate_or(evaluation, clause->at, ret->target);
	ret->length = evaluate_or(evaluation, clause->length, UINT64_MAX);
	ret->capacity = evaluate_or(evaluation, clause->capacity, ret->length);
	ret->from = evaluate_or(evaluation, clause->from, 0);
	uint64_t slot_count = ret->capacity * evaluate_or(evaluation, clause->per, 1), bytes;
	return !evaluation->has_failed && ret->capacity < MAX_SLOTS && slot_count < MAX_SLOTS &&
	       ret->from <= slot_count && (!clause->length || ret->length <= slot_count) &&
	       !__builtin_mul_overflow(slot_count, clause->type->size, &bytes) && bytes < INT64_MAX / 2;
}

uint64_t clause_length(const struct clause *clause, struct evaluation *evaluation, const struct slots *slots)
{
	if (slots->length != UINT64_MAX)
		return slots->length;
	const struct graph *graph = evaluation->graph;
	uint32_t object = heaps_object_at(graph->heaps, slots->target);
	uint64_t span = graph_span(graph, object == NO_OBJECT ? evaluation->node : object), length = 0;
	for (uint64_t i = 0; i < min_u64(slots->capacity, span); i++)
		length += clause_uses_slot(clause, evaluation, i);
	return length;
}

bool clause_erased(struct values *values, const struct clause *clause, struct evaluation *evaluation,
                   struct erased *ret)
{
	uint64_t address = evaluate(evaluation, clause->selector);
	if (!address || evaluation->has_failed)
		return false;
	struct program *program = values->graph->heaps->program;
	uint64_t key = hash_pair(address, (uintptr_t)clause);
	struct erased *erased = map_get_pointer(&values->erased, key);
	if (!erased && program_module_at(program, address)) {
		erased = POOL_NEW(&values->pool, struct erased);
		*erased = clause->eraser->find(program, address, clause->type);
		map_put_pointer(&values->erased, key, erased);
	}
	bool is_known =
		erased && erased->type && (!erased->is_in_place || erased->type->size <= clause->subject_size);
	*ret = is_known ? *erased : (struct erased){.type = values->types->void_type};
	return true;
}
