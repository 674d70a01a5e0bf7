// What the two halves of the reader share: reader.c takes the steps, and read_clauses.c follows descriptions.
#pragma once

#include "values/reader.h"

/** The first pointer at or after the offset. Steps come mostly in order, so it is seldom far from the last. */
static inline struct pointer *reading_seek(struct reading *reading, uint64_t offset)
{
	enum { NEAR_STEPS = 4 };
	const struct graph *graph = reading->values->graph;
	struct pointer *pointer = reading->near;
	if (pointer_offset(graph, pointer) <= offset)
		for (unsigned i = 0; i < NEAR_STEPS; i++, pointer++)
			if (pointer == reading->end || pointer_offset(graph, pointer) >= offset)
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

/** Reads values that lie in the node being read, with a link to impose on their pointers. */
void read_in_place(struct reading *reading, struct value_run run);

/** `offset` is that of the value which has the clause. */
void read_clause(struct reading *reading, const struct clause *clause, uint64_t offset);
