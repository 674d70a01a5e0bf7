// Most containers in a heap are strings and vectors whose member points at the start of a block. For those, nearly
// all that read_clauses.c checks is known from the graph.
#pragma once

#include "values/container.h"
#include "values/reading.h"

/** Reads the step as read_clause() would, in the value at that offset. False if it is not of that kind. */
static inline bool read_simple_buffer(struct reading *reading, const struct step *step, uint64_t offset)
{
	const struct clause *clause = step->clause;
	struct pointer *pointer =
		clause->is_simple_buffer ? reading_pointer_at(reading, offset + clause->subject->number) : NULL;
	if (!pointer || !pointer->is_start || pointer->is_precise)
		return false;
	struct evaluation *evaluation = reading_evaluation(reading, offset);
	if (!clause_holds(clause, evaluation))
		return true;
	const struct graph *graph = evaluation->graph;
	uint64_t length = evaluate(evaluation, clause->length),
		 capacity = evaluate_or(evaluation, clause->capacity, length);
	if (!capacity) // an empty array at the end of its block points at the next block
		return false;
	uint64_t size = clause->type->size, span = block_span(graph->objects, pointer->target), end;
	if (evaluation->has_failed || length > capacity || capacity > span ||
	    __builtin_mul_overflow(capacity + clause->is_terminated, size, &end) || end > span)
		return true;
	enum link_kind imposed = link_imposed(step->link, reading->imposed);
	struct storage storage = {
		.from = {.step = step,
	                 .node = reading->node,
	                 .offset = offset + clause->subject->number,
	                 .pointer = pointer,
	                 .target = clause->type,
	                 .inset = 0,
	                 .link = link_imposed(clause->link, imposed),
	                 .may_dangle = reading->may_dangle | step->may_dangle | clause->may_dangle},
		.kind = STORAGE_ARRAY,
		.element = clause->type,
		.name = clause->name,
		.capacity = {0, end},
		.used = {0, (length + clause->is_terminated) * size},
		.each_link = link_imposed(clause->each_link, imposed),
		.is_text = clause->is_text,
		.is_whole = fills_block(graph, pointer->target, end)};
	const struct listener *listener = reading->listener;
	if ((!listener->storage || listener->storage(reading, &storage)) && !clause->is_text && length &&
	    listener->run)
		listener->run(reading, &(struct value_run){.node = pointer->target,
		                                           .link = storage.each_link,
		                                           .offset = 0,
		                                           .count = length,
		                                           .type = clause->type});
	return true;
}
