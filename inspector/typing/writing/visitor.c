#include "typing/writing/visitor.h"

/** One piece of work, being read. */
struct visit {
	struct visitor *visitor;
	const struct work *work;
	uint32_t new_storage; // the block that the last container has claimed as a whole; or NO_NODE

	uint64_t last_path; // of the last plain pointer, as an array has the same again and again
	uint32_t last_source;
};

static inline uint32_t source_of(struct reading *reading, const struct pointer_field *field)
{
	const struct visit *visit = reading->context;
	struct met_field met = {.parent = visit->work->route.source,
	                        .is_unsure = visit->work->is_unsure,
	                        .path = visit->work->around ? hash_number(visit->work->around->id + 1)
	                                                    : reading->path,
	                        .around = visit->work->around,
	                        .run = &visit->work->run,
	                        .field = field};
	uint32_t source = sources_find(visit->visitor->sources, &met);
	if (source)
		return source;
	reading->is_incomplete |= reading->has_company;
	return reading->has_company ? NO_SOURCE : sources_add(visit->visitor->sources, &met);
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	struct visit *visit = reading->context;
	const struct graph *graph = reading->values->graph;
	if (field->may_dangle)
		return;
	// The graph leaves out an object's pointers into itself.
	if (!field->pointer && graph_word(graph, field->node, field->offset) - graph_start(graph, field->node) >=
	                               graph_span(graph, field->node))
		return;
	if (field->step->kind != STEP_POINTER || reading->path != visit->last_path) {
		visit->last_path = field->step->kind == STEP_POINTER ? reading->path : 0;
		visit->last_source = source_of(reading, field);
	}
	struct route route = {.source = visit->last_source, .root = visit->work->route.root};
	visit->visitor->has_met_hint |= field->step->rule != NULL;
	if (!field->step->rule)
		vector_push(&visit->visitor->met,
		            (struct met_pointer){.target = field->pointer ? field->pointer->target : field->node,
		                                 .holder = field->node,
		                                 .route = route,
		                                 .holder_offset = field->offset,
		                                 .inset = field->inset,
		                                 .is_start = field->pointer && (field->pointer->is_start ||
		                                                                field->pointer->is_precise)});
	else if (reading->has_company)
		reading->is_incomplete = true;
	else
		hinted_follow(visit->visitor->hinted, field, route);
}

static bool label_in_company(struct visitor *visitor, const struct storage *storage)
{
	uint32_t block = storage->from.pointer->target;
	bool is_labelled = range_holds(visitor->objects, block) &&
	                   !typing_label_id(visitor->writer->typing, block) &&
	                   writer_label_storage(visitor->writer, storage);
	if (is_labelled)
		vector_push(&visitor->labelled, block);
	else
		visitor->reading.is_incomplete = true;
	return is_labelled;
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	struct visit *visit = reading->context;
	visit->new_storage = storage->is_whole ? storage->from.pointer->target : NO_NODE;
	if (!storage->is_whole)
		return true;
	return reading->has_company ? label_in_company(visit->visitor, storage)
	                            : writer_label_storage(visit->visitor->writer, storage);
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	const struct visit *visit = reading->context;
	bool is_new = run->node == visit->new_storage;
	struct pointer_field field = {.step = reading->step, .node = NO_NODE, .target = run->type};
	struct route route = {.source = source_of(reading, &field), .root = visit->work->route.root};
	if (is_new || !reading->has_company)
		writer_follow_run(visit->visitor->writer, run, route, is_new);
	else
		reading->is_incomplete = true;
}

void visitor_visit(struct visitor *visitor, const struct work *work, struct value_run run)
{
	static const struct listener listeners[] = {
		{.pointer = hear_pointer, .storage = hear_storage, .run = hear_run},
		{.pointer = hear_pointer, .storage = hear_storage, .run = hear_run, .hears_all = true}};
	struct visit visit = {.visitor = visitor, .work = work, .new_storage = NO_NODE};
	struct reading *reading = &visitor->reading;
	reading->values = visitor->writer->typing->values;
	reading->listener = &listeners[work->may_have_parts];
	reading->context = &visit;
	reading->skips_members = work->skips_members;
	visitor->has_met_hint = false;
	values_read(reading, run);
}

bool visitor_try(struct visitor *visitor, const struct work *work)
{
	struct writer *writer = visitor->writer;
	size_t met = visitor->met.count, new_work = writer->work.count, partly_used = writer->partly_used.count;
	if (work->run.count > ELEMENTS_AT_ONCE)
		return false;
	visitor->reading.has_company = true;
	visitor->reading.is_incomplete = false;
	visitor->labelled.count = 0;
	visitor_visit(visitor, work, work->run);
	if (!visitor->reading.is_incomplete)
		return true;
	vector_each(block, &visitor->labelled)
		packed_set(&writer->typing->label_of, *block, 0);
	writer->written -= visitor->labelled.count;
	writer->work.count = new_work;
	writer->partly_used.count = partly_used;
	visitor->met.count = met;
	return false;
}

void visitor_free(struct visitor *visitor)
{
	vector_free(&visitor->met);
	vector_free(&visitor->labelled);
}
