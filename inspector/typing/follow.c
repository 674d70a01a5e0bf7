// Following the pointers of typed values, as the reader reports them.
#include "base/prefetch.h"
#include "typing/bulk.h"
#include "typing/hinted.h"
#include "typing/inference.h"
#include "typing/match.h"

enum {
	CONTEXT_DEPTH_MASK = 7,
	MAX_CONTEXT_DEPTH = 5,
	ELEMENTS_AT_ONCE = 8192,
	SMALLEST_WITH_PARTS = 256,
	USUAL_BEFORE_BULK = 2048,
	MOST_BYTES_AHEAD = 256,
	NEAR_STEPS = 4,
	MAX_WORK_COUNT = (1 << 30) - 1,
	FAR_AHEAD = 32,
	NEAR_AHEAD = 16
};

void typer_add_work(struct typer *typer, struct work work)
{
	if (typer->work.count == typer->work.capacity && typer->next_work > typer->work.count / 2) {
		typer->work.count -= typer->next_work;
		memmove(typer->work.items, typer->work.items + typer->next_work, typer->work.count * sizeof work);
		typer->next_work = 0;
	}
	vector_push(&typer->work, work);
}

// The context tells the instances of one container apart. Along a list or a tree it stays the same. Its low bits
// count the fields that went into it.
struct route visit_route(const struct visit *visit, const struct type *target)
{
	struct route route = visit->route;
	unsigned depth = route.context & CONTEXT_DEPTH_MASK;
	if (target != visit->type && target != visit->step->record && depth < MAX_CONTEXT_DEPTH) {
		uint64_t field = visit->path;
		route.context = ((uint32_t)hash_number(field + route.context * UINT64_C(0x9e3779b1)) &
		                 ~CONTEXT_DEPTH_MASK) |
		                (depth + 1);
	}
	return route;
}

PREFETCHER prefetch_target(const struct typing *typing, uint32_t target)
{
	__builtin_prefetch(&typing->label_of[target]);
	__builtin_prefetch(&typing->graph->objects->sizes[target]);
	__builtin_prefetch(&typing->graph->objects->heaps[target]);
	__builtin_prefetch(&typing->graph->first[target]);
	__builtin_prefetch(&typing->graph->first[target + 1]);
	__builtin_prefetch(&typing->graph->begins_in_module[target / 64]);
}

// Most of a large heap hangs on a few fields, whose targets are all alike: structs of one size, or strings.
static void remember_usual(const struct visit *visit, const struct fact *fact)
{
	const struct step *step = visit->step;
	const struct label *label = typing_label(visit->typing, fact->object);
	uint32_t size = visit->graph->objects->sizes[fact->object];
	bool is_struct = label->form == FORM_ONE && size < 2 * fact->type->size && visit_is_trusted(visit);
	bool is_string = label->form == FORM_ARRAY && fact->type->kind == TYPE_CHAR;
	if ((is_struct || is_string) && step->kind == STEP_POINTER && !step->is_in_union &&
	    label->type == fact->type && label->evidence == EVIDENCE_DECLARED && !label->is_certain &&
	    !label->offset && !fact->offset && !layout_of(visit->typing->values, fact->type)->tag.type) {
		visit->notes->usual_label = visit->typing->label_of[fact->object];
		visit->notes->usual_size = is_string ? 0 : size;
	}
}

static inline bool follow_as_usual(struct visit *visit, const struct pointer *pointer)
{
	struct step_notes *notes = visit->notes;
	struct type *type = visit->step->type;
	uint32_t target = pointer->target;
	if (!pointer->is_start || visit->typing->label_of[target] || !step_finds_usual(visit->graph, notes, target))
		return false;
	notes->usual_count += notes->usual_count < USUAL_BEFORE_BULK;
	visit->typing->label_of[target] = notes->usual_label;
	visit->typer->progress++;
	if (graph_has_pointers(visit->graph, target))
		typer_add_work(visit->typer, (struct work){target, visit_route(visit, type), 1, .type = type});
	return true;
}

void visit_follow(struct visit *visit, const struct pointer *pointer, struct type *type, uint64_t inset)
{
	if (follow_as_usual(visit, pointer))
		return;
	const struct label *label = typing_label(visit->typing, pointer->target);
	bool is_element =
		!pointer->is_start && label->form == FORM_ARRAY && label->type == type && type_is_record(type);
	if ((label_explains(label, type) && !is_element) || label->is_certain)
		return;
	struct fact fact = {pointer->target,
	                    pointer_depth(visit->graph, visit->node, pointer) - inset,
	                    type,
	                    visit_route(visit, type),
	                    EVIDENCE_DECLARED,
	                    visit,
	                    pointer_offset(visit->graph, pointer)};
	bool is_new = !label->form;
	if (fact.offset < graph_span(visit->graph, fact.object))
		typer_place(visit->typer, &fact);
	if (is_new)
		remember_usual(visit, &fact);
}

// The graph leaves out an object's pointers into itself.
static void follow_inwards(struct visit *visit, struct type *type, uint64_t offset)
{
	const struct graph *graph = visit->graph;
	uint64_t depth = graph_word(graph, visit->node, offset) - graph->objects->starts[visit->node];
	// What comes first in an arena must not give the arena its name.
	bool would_name = depth <= visit->typer->usual_prefix && !typer_is_typed(visit->typer, visit->node);
	if (depth && depth < graph_span(graph, visit->node) && !would_name)
		typer_place(visit->typer, &(struct fact){visit->node, depth, type, visit_route(visit, type),
		                                         EVIDENCE_DECLARED, visit, offset});
}

static bool may_have_parts(const struct typer *typer, const struct work *work)
{
	if (work->node >= typer->graph->object_count || work->count > 1 ||
	    block_span(typer->graph->objects, work->node) < SMALLEST_WITH_PARTS)
		return false;
	const struct label *label = typing_label(typer->typing, work->node);
	return label->form == FORM_PART || label->form == FORM_TAILED ||
	       (label->form == FORM_ARRAY && label->type->kind == TYPE_CHAR);
}

// The first targets are followed singly, so that their own fields have shown what is usual before a round begins.
static bool goes_in_bulk(const struct visit *visit, const struct pointer *pointer)
{
	const struct typer *typer = visit->typer;
	return visit->notes->usual_count == USUAL_BEFORE_BULK && pointer->is_start &&
	       (typer->waiting_in_bulk || typer->later.count ||
	        typer->work.count - typer->next_work >= SMALLEST_BULK);
}

static struct visit *visit_at(struct reading *reading, uint32_t node)
{
	struct visit *visit = reading->context;
	visit->node = node;
	visit->step = reading->step;
	visit->notes = step_notes_of(visit->typing, reading->step);
	visit->path = reading->path;
	return visit;
}

static void hear_pointer(struct reading *reading, const struct pointer_field *field)
{
	if (field->may_dangle && !field->step->rule)
		return;
	struct visit *visit = visit_at(reading, field->node);
	const struct pointer *pointer = field->pointer;
	if (!pointer) {
		if (field->target->kind == TYPE_STRUCT && field->step->kind == STEP_POINTER &&
		    !field->step->is_in_union)
			follow_inwards(visit, field->target, field->offset);
		return;
	}
	if (field->node == reading->node && reading->end - pointer > FAR_AHEAD)
		prefetch_target(visit->typing, pointer[FAR_AHEAD].target);
	if (field->step->rule)
		hinted_follow(visit, field);
	else if (goes_in_bulk(visit, pointer))
		bulk_add(visit, pointer);
	else
		visit_follow(visit, pointer, field->target, field->inset);
}

static bool hear_storage(struct reading *reading, const struct storage *storage)
{
	struct visit *visit = reading->context;
	visit->last_claimed = storage->is_whole ? storage->from.pointer->target : NO_NODE;
	return !storage->is_whole || typer_label_storage(visit->typer, storage);
}

static void hear_run(struct reading *reading, const struct value_run *run)
{
	struct visit *visit = visit_at(reading, reading->node);
	if (graph_has_pointers(visit->graph, run->node) &&
	    (run->node == visit->last_claimed ||
	     map_claim(&visit->typer->followed_parts,
	               hash_pair((uint64_t)run->type->id << 32 | run->node, run->offset))))
		typer_add_work(visit->typer, (struct work){run->node, visit_route(visit, run->type),
		                                           min_u64(run->count, MAX_WORK_COUNT),
		                                           .offset = run->offset, .type = run->type});
}

static void read_work(struct typer *typer, const struct work *work, uint64_t offset, uint64_t count)
{
	static const struct listener listeners[] = {
		{.pointer = hear_pointer, .storage = hear_storage, .run = hear_run},
		{.pointer = hear_pointer, .storage = hear_storage, .run = hear_run, .hears_all = true}};
	struct visit visit = visit_begin(typer, work);
	visit.route = route_into(visit.route, type_notes_of(typer->typing, work->type));
	struct reading reading = {.values = typer->typing->values,
	                          .listener = &listeners[may_have_parts(typer, work)],
	                          .context = &visit};
	values_read(&reading, (struct value_run){.node = work->node,
	                                         .link = LINK_PLAIN,
	                                         .offset = offset,
	                                         .count = count,
	                                         .type = work->type});
}

static void read_plausible_elements(struct typer *typer, const struct work *work)
{
	const struct graph *graph = typer->graph;
	uint64_t size = work->type->size;
	for (uint64_t index = 0; index < work->count; index++) {
		const struct pointer *next = graph_pointer_from(graph, work->node, work->offset + index * size);
		if (next == graph->pointers.items + graph->first[work->node + 1] || next->slot == LAST_SLOT)
			return;
		index = (pointer_offset(graph, next) - work->offset) / size;
		uint64_t offset = work->offset + index * size;
		if (index < work->count && match_is_plausible(match_one(typer, work->type, work->node, offset)))
			read_work(typer, work, offset, 1);
	}
}

static void put_off_rest(struct typer *typer, struct work *work)
{
	struct work *rest = vector_push(&typer->later, *work);
	rest->count -= ELEMENTS_AT_ONCE;
	rest->offset += ELEMENTS_AT_ONCE * work->type->size;
	work->count = ELEMENTS_AT_ONCE;
}

static void do_work(struct typer *typer, struct work *work)
{
	if (!graph_has_pointers(typer->graph, work->node) ||
	    !layout_of(typer->typing->values, work->type)->steps.count)
		return;
	if (work->count > 2 * ELEMENTS_AT_ONCE)
		put_off_rest(typer, work);
	if (work->count > 1 && work->is_unsure && type_is_record(work->type) && work->type->size)
		read_plausible_elements(typer, work);
	else
		read_work(typer, work, work->offset, work->count);
}

// Containers read their sizes from the holder itself.
PREFETCHER prefetch_holders(const struct graph *graph, const struct work *far, const struct work *near)
{
	if (far->node < graph->object_count && far->type->language != LANGUAGE_C) {
		__builtin_prefetch(&graph->objects->starts[far->node]);
		__builtin_prefetch(&graph->objects->sizes[far->node]);
	}
	if (near->node >= graph->object_count || near->type->language == LANGUAGE_C)
		return;
	uint64_t address = graph->objects->starts[near->node] + near->offset;
	const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, address);
	if (extent && extent->bytes)
		prefetch_bytes(extent->bytes + (address - extent->start),
		               min_u64(near->type->size * near->count, MOST_BYTES_AHEAD));
}

PREFETCHER prefetch_ahead(const struct typer *typer)
{
	const struct graph *graph = typer->graph;
	const struct work *next = typer->work.items + typer->next_work;
	if (typer->work.count - typer->next_work <= FAR_AHEAD + NEAR_AHEAD)
		return;
	__builtin_prefetch(&graph->first[next[FAR_AHEAD + NEAR_AHEAD].node]);
	__builtin_prefetch(&graph->pointers.items[graph->first[next[FAR_AHEAD].node]]);
	prefetch_holders(graph, &next[FAR_AHEAD], &next[NEAR_AHEAD]);
	const struct pointer *pointer = graph->pointers.items + graph->first[next[NEAR_AHEAD].node];
	const struct pointer *end = graph->pointers.items + graph->first[next[NEAR_AHEAD].node + 1];
	for (unsigned i = 0; i < NEAR_STEPS && pointer + i < end; i++)
		prefetch_target(typer->typing, pointer[i].target);
}

void typer_propagate(struct typer *typer)
{
	while (typer->next_work < typer->work.count || typer->later.count || typer->waiting_in_bulk) {
		if (typer->next_work == typer->work.count && !typer->later.count) {
			bulk_run_round(typer);
			continue;
		}
		prefetch_ahead(typer);
		struct work work = typer->next_work < typer->work.count ? typer->work.items[typer->next_work++]
		                                                        : vector_pop(&typer->later);
		do_work(typer, &work);
	}
	typer->next_work = typer->work.count = 0;
}
