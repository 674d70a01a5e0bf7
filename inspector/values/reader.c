// The graph lists each node's pointers in order, so the reader looks at memory only where a description asks it to,
// and passes over elements and containers in which the graph has no pointer.
#include "values/simple_buffer.h"

enum { MAX_DEPTH = MAX_TYPE_DEPTH / 2 };

/** The offset of the next pointer; UINT64_MAX if there is none. For a listener that hears all, it is the given one.
 */
static inline uint64_t next_of_interest(struct reading *reading, uint64_t offset)
{
	if (reading->listener->hears_all)
		return offset;
	const struct pointer *next = reading_seek(reading, offset);
	return next == reading->end || next->slot == LAST_SLOT ? UINT64_MAX
	                                                       : pointer_offset(reading->values->graph, next);
}

static inline void report_pointer(struct reading *reading, const struct step *step, uint64_t offset)
{
	const struct graph *graph = reading->values->graph;
	struct pointer *pointer = reading_pointer_at(reading, offset);
	if (!reading->listener->pointer || (!pointer && (!reading->listener->hears_all || step->kind == STEP_WORD)))
		return;
	// An integer counts as a pointer only if no more than flag bits keep it from an object's start.
	if (step->kind == STEP_WORD && pointer_depth(graph, reading->node, pointer) >= graph->word_size)
		return;
	reading->listener->pointer(reading,
	                           &(struct pointer_field){.step = step,
	                                                   .node = reading->node,
	                                                   .offset = offset,
	                                                   .pointer = pointer,
	                                                   .target = step->type,
	                                                   .inset = step->rule ? step->rule->inset : 0,
	                                                   .link = link_imposed(step->link, reading->imposed),
	                                                   .may_dangle = step->may_dangle || reading->may_dangle});
}

static void read_hinted(struct reading *reading, const struct step *step, uint64_t offset)
{
	const struct graph *graph = reading->values->graph;
	const struct rule *rule = step->rule;
	if (rule->tag.type &&
	    member_value(graph, reading->node, offset - rule->field.offset, &rule->tag) != rule->tag_value)
		return;
	for (uint64_t i = 0; i < step->count; i++)
		report_pointer(reading, step, offset + i * graph->word_size);
}

static void read_virtual_base(struct reading *reading, const struct step *step, uint64_t offset)
{
	const struct graph *graph = reading->values->graph;
	uint64_t distance =
		program_word(graph->heaps->program, graph_word(graph, reading->node, offset) - step->count);
	if (distance && distance < graph_span(graph, reading->node))
		read_in_place(reading, (struct value_run){.link = LINK_PLAIN,
		                                          .offset = offset + distance,
		                                          .count = 1,
		                                          .type = step->type});
}

/** For the steps that have parts, on which they impose their link. */
static __attribute__((noinline)) void take_compound_step(struct reading *reading, const struct step *step,
                                                         uint64_t offset)
{
	enum link_kind imposed = reading->imposed;
	bool may_dangle = reading->may_dangle;
	reading->imposed = link_imposed(step->link, imposed);
	reading->may_dangle |= step->may_dangle;
	if (step->kind == STEP_REPEAT)
		read_in_place(reading, (struct value_run){.link = LINK_PLAIN,
		                                          .offset = offset,
		                                          .count = step->count,
		                                          .type = step->type});
	else if (step->kind == STEP_VIRTUAL_BASE)
		read_virtual_base(reading, step, offset);
	else if (step->kind == STEP_HINTED)
		read_hinted(reading, step, offset);
	else if (step->clause->reaches_beyond || next_of_interest(reading, offset) - offset < step->type->size)
		read_clause(reading, step->clause, offset);
	reading->imposed = imposed;
	reading->may_dangle = may_dangle;
}

static inline void take_steps(struct reading *reading, const struct layout *layout, uint64_t offset, uint64_t path)
{
	bool skips_members = reading->skips_members && reading->depth == 1;
	for (const struct step *step = layout->steps.items, *end = step + layout->steps.count; step < end; step++) {
		if (step->kind < STEP_REPEAT ? skips_members : step_is_text_in_place(step))
			continue;
		reading->step = step;
		reading->path = reading_path(path, step);
		if (step->kind < STEP_REPEAT)
			report_pointer(reading, step, offset + step->offset);
		else if (step->kind != STEP_CLAUSE || !read_simple_buffer(reading, step, offset + step->offset))
			take_compound_step(reading, step, offset + step->offset);
	}
}

static void read_elements(struct reading *reading, const struct layout *layout, struct value_run run, uint64_t path)
{
	uint64_t size = run.type->size, span = size ? graph_span(reading->values->graph, reading->node) : 0;
	for (uint64_t index = 0; span && index < run.count; index++) {
		uint64_t next = next_of_interest(reading, run.offset + index * size);
		if (next >= span)
			break;
		if (next >= run.offset + (index + 1) * size) // dividing is slow
			index = size & (size - 1) ? (next - run.offset) / size
			                          : (next - run.offset) >> __builtin_ctzll(size);
		if (index < run.count)
			take_steps(reading, layout, run.offset + index * size, path);
	}
}

void read_in_place(struct reading *reading, struct value_run run)
{
	if (reading->has_company && !layout_if_made(reading->values, run.type)) {
		reading->is_incomplete = true;
		return;
	}
	const struct layout *layout = layout_of(reading->values, run.type);
	if (!layout->steps.count || reading->depth >= MAX_DEPTH)
		return;
	const struct step *step = reading->step;
	uint64_t path = reading->path;
	enum link_kind imposed = reading->imposed;
	reading->imposed = link_imposed(run.link, imposed);
	reading->depth++;
	if (run.count == 1)
		take_steps(reading, layout, run.offset, path);
	else
		read_elements(reading, layout, run, path);
	reading->depth--;
	reading->imposed = imposed;
	reading->step = step;
	reading->path = path;
}

void values_read(struct reading *reading, struct value_run run)
{
	const struct graph *graph = reading->values->graph;
	bool has_pointers = graph_has_pointers(graph, run.node);
	if (!has_pointers && !reading->listener->hears_all)
		return;
	reading->step = NULL;
	reading->path = 0;
	reading->node = run.node;
	reading->near = has_pointers ? graph->pointers.items + graph->first[run.node] : NULL;
	reading->end = graph->pointers.items + graph->first[run.node + 1];
	reading->imposed = LINK_PLAIN;
	read_in_place(reading, run);
}
