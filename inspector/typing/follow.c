// Following the pointers of typed values, step by step. A typed object's pointers all begin as doubtful, and each
// that a step follows becomes firm. What stays doubtful lies in padding, numbers, text or unused capacity.
#include "base/prefetch.h"
#include "typing/bulk.h"
#include "typing/containers/container.h"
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

void typer_doubt(struct typer *typer, uint32_t node, uint64_t start, uint64_t end)
{
	const struct graph *graph = typer->graph;
	struct pointer *pointer =
		start ? graph_pointer_from(graph, node, start) : graph->pointers.items + graph->first[node];
	for (; pointer < graph->pointers.items + graph->first[node + 1] && pointer_offset(graph, pointer) < end;
	     pointer++)
		if (!pointer->is_precise)
			pointer->link = LINK_STALE;
}

/** The first pointer at or after the offset. Steps come mostly in order, so it is seldom far from the last. */
static inline struct pointer *seek(struct visit *visit, uint64_t offset)
{
	const struct graph *graph = visit->graph;
	struct pointer *pointer = visit->near;
	if (pointer < visit->end && pointer_offset(graph, pointer) <= offset)
		for (unsigned i = 0; i < NEAR_STEPS; i++, pointer++)
			if (pointer == visit->end || pointer_offset(graph, pointer) >= offset)
				return pointer == visit->end ? pointer : (visit->near = pointer);
	pointer = graph_pointer_from(graph, visit->node, offset);
	return pointer == visit->end ? pointer : (visit->near = pointer);
}

struct pointer *visit_pointer(struct visit *visit, uint64_t offset)
{
	struct pointer *pointer = seek(visit, offset);
	bool is_there = pointer < visit->end && pointer_offset(visit->graph, pointer) == offset &&
	                pointer->slot != LAST_SLOT;
	return is_there ? pointer : NULL;
}

// The context tells the instances of one container apart. Along a list or a tree it stays the same. Its low bits
// count the fields that went into it.
struct route visit_route(const struct visit *visit, const struct type *target)
{
	struct route route = visit->route;
	unsigned depth = route.context & CONTEXT_DEPTH_MASK;
	if (target != visit->type && target != visit->step->record && depth < MAX_CONTEXT_DEPTH) {
		uint64_t field = (uint64_t)visit->type->id << 32 ^ visit->step->offset;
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

// A pointer that was never set, or that dangles, leads to something other than what it is declared to.
static bool is_refuted(struct typing *typing, const struct fact *fact)
{
	const struct label *label = typing_label(typing, fact->object);
	if (label->type == fact->type || !fact->type->size || (label->type && !label->type->size))
		return false;
	if (!label->form)
		return true;
	if (!label_is_whole(label) || label->type->kind != TYPE_STRUCT || label->evidence == EVIDENCE_HINT ||
	    fact->offset < label->offset || layout_of(typing, fact->type)->has_vtable)
		return false;
	uint64_t offset = align_down(fact->offset - label->offset, layout_of(typing, fact->type)->alignment);
	offset %= label->form >= FORM_ARRAY ? label->type->size : UINT64_MAX;
	return offset < label->type->size && !type_contains(typing->types, label->type, offset, fact->type) &&
	       !type_contains(typing->types, fact->type, 0, label->type);
}

// Most of a large heap hangs on a few fields, whose targets are all alike: structs of one size, or strings.
static void remember_usual(const struct visit *visit, const struct fact *fact)
{
	struct step *step = visit->step;
	const struct label *label = typing_label(visit->typing, fact->object);
	uint32_t size = visit->graph->objects->sizes[fact->object];
	bool is_struct = label->form == FORM_ONE && size < 2 * fact->type->size && step_is_trusted(step);
	bool is_string = label->form == FORM_ARRAY && fact->type->kind == TYPE_CHAR;
	if ((is_struct || is_string) && step->kind == STEP_POINTER && !step->is_in_union &&
	    label->type == fact->type && label->evidence == EVIDENCE_DECLARED && !label->is_certain &&
	    !label->offset && !fact->offset && !layout_of(visit->typing, fact->type)->tag.type) {
		step->usual_label = visit->typing->label_of[fact->object];
		step->usual_size = is_string ? 0 : size;
	}
}

static inline bool follow_as_usual(struct visit *visit, struct pointer *pointer)
{
	struct step *step = visit->step;
	uint32_t target = pointer->target;
	if (!pointer->is_start || visit->typing->label_of[target] || !step_finds_usual(visit->graph, step, target))
		return false;
	step->usual_count += step->usual_count < USUAL_BEFORE_BULK;
	pointer->link = LINK_PLAIN;
	visit->typing->label_of[target] = step->usual_label;
	visit->typer->progress++;
	if (graph_has_pointers(visit->graph, target))
		typer_add_work(visit->typer, (struct work){target, visit_route(visit, step->type), 1,
		                                           .is_whole = true, .type = step->type});
	return true;
}

static void follow_pointer(struct visit *visit, struct pointer *pointer, uint64_t offset, struct type *type)
{
	if (visit->end - pointer > FAR_AHEAD)
		prefetch_target(visit->typing, pointer[FAR_AHEAD].target);
	if (follow_as_usual(visit, pointer))
		return;
	pointer->link = LINK_PLAIN;
	const struct label *label = typing_label(visit->typing, pointer->target);
	bool is_element =
		!pointer->is_start && label->form == FORM_ARRAY && label->type == type && type_is_record(type);
	if (label_explains(label, type) && !is_element)
		return;
	struct fact fact = {pointer->target,
	                    pointer_depth(visit->graph, visit->node, pointer),
	                    type,
	                    visit_route(visit, type),
	                    EVIDENCE_DECLARED,
	                    visit,
	                    offset};
	bool is_new = !label->form;
	if (!label->is_certain)
		typer_place(visit->typer, &fact);
	if (is_new)
		remember_usual(visit, &fact);
	pointer->link = type->kind == TYPE_STRUCT && is_refuted(visit->typing, &fact) ? LINK_STALE : LINK_PLAIN;
}

void visit_follow(struct visit *visit, uint64_t offset, struct type *type)
{
	struct pointer *pointer = visit_pointer(visit, offset);
	if (pointer)
		follow_pointer(visit, pointer, offset, type);
}

static void visit_array(struct visit *visit, struct type *type, uint64_t start, uint64_t count, bool checks_each)
{
	for (uint64_t index = 0; index < count; index++) {
		const struct pointer *next = seek(visit, start + index * type->size);
		if (next == visit->end || next->slot == LAST_SLOT)
			return;
		index = (pointer_offset(visit->graph, next) - start) / type->size;
		uint64_t offset = start + index * type->size;
		if (index < count &&
		    (!checks_each || match_is_plausible(match_one(visit->typer, type, visit->node, offset))))
			visit_value(visit, type, offset);
	}
}

static void visit_virtual_base(struct visit *visit, const struct step *step, uint64_t offset)
{
	uint64_t vtable = graph_word(visit->graph, visit->node, offset);
	uint64_t distance = program_word(visit->typer->program, vtable - step->count);
	if (distance && distance < graph_span(visit->graph, visit->node))
		visit_value(visit, step->type, offset + distance);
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
	return visit->step->usual_count == USUAL_BEFORE_BULK && pointer->is_start &&
	       (typer->waiting_in_bulk || typer->later.count ||
	        typer->work.count - typer->next_work >= SMALLEST_BULK);
}

// An integer counts as a pointer only if no more than flag bits keep it from an object's start.
static inline bool is_near_start(const struct visit *visit, const struct pointer *pointer)
{
	return pointer_depth(visit->graph, visit->node, pointer) < visit->graph->word_size;
}

static inline void take_step(struct visit *visit, struct step *step, uint64_t offset)
{
	visit->step = step;
	if (step->kind <= STEP_CHOICE) {
		struct pointer *pointer = visit_pointer(visit, offset);
		if (pointer && step->is_borrowed)
			pointer->link = LINK_BORROWED;
		else if (pointer && goes_in_bulk(visit, pointer))
			bulk_add(visit, pointer);
		else if (pointer && (step->kind != STEP_WORD || is_near_start(visit, pointer)))
			follow_pointer(visit, pointer, offset, step->type);
		else if (!pointer && visit->may_have_parts && step->type->kind == TYPE_STRUCT &&
		         !step->is_borrowed && !step->is_in_union)
			follow_inwards(visit, step->type, offset);
	} else if (step->is_borrowed) {
		typer_doubt(visit->typer, visit->node, offset, offset + max_u64(step->count, 1) * step->type->size);
	} else if (step->kind == STEP_REPEAT) {
		visit_array(visit, step->type, offset, step->count, false);
	} else if (step->kind == STEP_CONTAINER) {
		container_follow(visit, layout_of(visit->typing, step->type), offset);
	} else if (step->kind == STEP_VIRTUAL_BASE) {
		visit_virtual_base(visit, step, offset);
	} else {
		hinted_follow(visit, step, offset);
	}
}

void visit_value(struct visit *visit, struct type *type, uint64_t offset)
{
	if (visit->depth >= MAX_TYPE_DEPTH / 4)
		return;
	visit->depth++;
	struct step *outer = visit->step;
	struct route route = visit->route;
	if (outer)
		visit->route = visit_route(visit, type);
	struct layout *layout = layout_of(visit->typing, type);
	visit->route = route_into(visit->route, layout);
	for (size_t i = 0; i < layout->steps.count; i++)
		take_step(visit, &layout->steps.items[i], offset + layout->steps.items[i].offset);
	visit->step = outer;
	visit->route = route;
	visit->depth--;
}

static void put_off_rest(struct typer *typer, struct work *work)
{
	struct work *rest = vector_push(&typer->later, *work);
	rest->count -= ELEMENTS_AT_ONCE;
	rest->offset += ELEMENTS_AT_ONCE * work->type->size;
	rest->is_whole = false;
	work->count = ELEMENTS_AT_ONCE;
}

static void do_work(struct typer *typer, struct work *work)
{
	struct visit visit = visit_begin(typer, work);
	if (visit.near == visit.end)
		return;
	visit.may_have_parts = may_have_parts(typer, work);
	if (work->is_whole)
		typer_doubt(typer, work->node, 0, UINT64_MAX);
	if (work->count > 2 * ELEMENTS_AT_ONCE && layout_of(typer->typing, work->type)->steps.count)
		put_off_rest(typer, work);
	if (work->count == 1)
		visit_value(&visit, work->type, work->offset);
	else if (work->type->size && layout_of(typer->typing, work->type)->steps.count)
		visit_array(&visit, work->type, work->offset, work->count,
		            work->is_unsure && type_is_record(work->type));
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
