// What the two halves of the reader share: reader.c takes the steps, and read_clauses.c follows descriptions.
#pragma once

#include "values/reader.h"

/** The first pointer at or after the offset. Steps come mostly in order, so it is seldom far from the last. */
static inline struct pointer *reading_seek(struct reading *reading, uint64_t offset)
{
	enum { NEAR_STEPS = 4 };
	const struct graph *graph = reading->values->graph;
	struct pointer *pointer = reading->near;
	uint64_t slot = (offset + graph->word_size - 1) >> graph->word_shift;
	if (pointer->slot <= slot)
		for (unsigned i = 0; i < NEAR_STEPS; i++, pointer++)
			if (pointer == reading->end || pointer->slot >= slot)
				return pointer == reading->end ? pointer : (reading->near = pointer);
	pointer = graph_pointer_from(graph, reading->node, offset);
	return pointer == reading->end ? pointer : (reading->near = pointer);
}

/** The pointer at that offset in the node being read, or NULL. */
static inline struct pointer *reading_pointer_at(struct reading *reading, uint64_t offset)
{
	struct pointer *pointer = reading->near ? reading_seek(reading, offset) : reading->end;
	bool is_there = pointer != reading->end && pointer_offset(reading->values->graph, pointer) == offset;
	return is_there && pointer->slot != LAST_SLOT ? pointer : NULL;
}

/** The reading's evaluation, turned to the value at that offset in the node being read. */
static inline struct evaluation *reading_evaluation(struct reading *reading, uint64_t offset)
{
	if (!reading->evaluation.graph)
		reading->evaluation = evaluation_begin(reading->values->graph, reading->node, offset);
	else if (reading->evaluation.node != reading->node)
		evaluation_move(&reading->evaluation, reading->node);
	evaluation_choose(&reading->evaluation, offset);
	return &reading->evaluation;
}

enum { SMALL_BLOCK = 32 };

/** Whether storage that ends at that offset is too much of the block for that to be an arena. */
static inline bool fills_block(const struct graph *graph, uint32_t block, uint64_t end)
{
	return 2 * end + SMALL_BLOCK >= block_span(graph->objects, block) || // which is quicker to ask
	       2 * end + SMALL_BLOCK >= heaps_smallest_request(graph->heaps, block);
}

/** Reads values that lie in the node being read, with a link to impose on their pointers. */
void read_in_place(struct reading *reading, struct value_run run);

/** `offset` is that of the value which has the clause. */
void read_clause(struct reading *reading, const struct clause *clause, uint64_t offset);
