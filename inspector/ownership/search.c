// Whether an object is leaked is decided by every word that could be a pointer. Who owns it is not: one stale word
// would make half the heap look shared. So the search goes in waves, and a wave ignores pointers into what an
// earlier one reached. A wave begins at the roots of one standing and follows the pointers that have the best claim
// to their targets. The others are put off, and each later wave follows the best grade of them that is left:
//   1. the program's own roots, and then the pointers that yield to one which those roots do not lead to;
//   2. libraries' roots and raw words, and then all that was put off, down to stale words;
//   3. the entries of garbage, and then of leaks.
#include "ownership/search.h"

#include "base/bitmap.h"
#include "links/standing.h"
#include "scan/gather.h"

enum { LOOK_AHEAD = 48, PLACES_FOR_THREADS = 1 << 16 };
enum { FEWEST_GATHERED = 32, GATHER_PARTS = 16, PLACES_IN_PART = 4096 };

/** The pointers of some places, in order. */
struct gathered {
	held_vector parts[GATHER_PARTS];
	size_t count;
};

struct search {
	struct ownership *ownership;
	const struct graph *graph;
	uint64_t *reached, *settled;   // bitmaps of nodes: in any wave, and in an earlier one
	uint64_t *flooded, *is_source; // likewise: led to by a put-off pointer, and by no other such target
	uint32_t count;                // of places so far
	uint32_t expanded;             // places before it have had their best pointers followed
	uint32_t wave_start;
	edge_vector put_off[GRADE_COUNT]; // from a place to a node: the pointers of that grade that are yet to be
	                                  // followed
	edge_vector *extra;               // from a place to a node, until the search ends
	uint64_t *has_pointers;           // a bitmap of nodes
	struct gathered gathered[2];
	u32_vector flood_stack;
	held_vector flood_pointers;
};

static inline void reach(struct search *search, uint32_t holder, uint32_t node)
{
	if (bitmap_claim(search->reached, node)) {
		search->ownership->nodes[search->count] = node;
		search->ownership->dominators[search->count++] = holder;
	} else if (search->wave_start == 1 || !bitmap_get(search->settled, node)) {
		vector_push(search->extra, (struct edge){.from = holder, .to = node});
	}
}

static inline void follow(struct search *search, uint32_t place, struct pointer pointer)
{
	enum grade grade = pointer_grade(pointer);
	if (grade == GRADE_BEST)
		reach(search, place, pointer.target);
	else if (!bitmap_get(search->reached, pointer.target))
		vector_push(&search->put_off[grade], (struct edge){.from = place, .to = pointer.target});
}

// The usual pointer is the best one to a new node, and for that the search's state stays in registers.
static void follow_gathered(struct search *search, const struct held_pointer *held, const struct held_pointer *end)
{
	uint32_t *nodes = search->ownership->nodes, *holders = search->ownership->dominators, count = search->count;
	uint64_t *reached = search->reached;
	for (; held < end; held++) {
		if (end - held > LOOK_AHEAD)
			__builtin_prefetch(&reached[held[LOOK_AHEAD].pointer.target / 64]);
		if (pointer_grade(held->pointer) == GRADE_BEST && bitmap_claim(reached, held->pointer.target)) {
			nodes[count] = held->pointer.target;
			holders[count++] = held->tag;
		} else {
			follow(search, held->tag, held->pointer);
		}
	}
	search->count = count;
}

static void gather_part(const struct search *search, struct range places, held_vector *ret)
{
	const uint32_t *nodes = search->ownership->nodes;
	const uint64_t *has_pointers = search->has_pointers;
	held_vector part = {.items = ret->items, .count = 0, .capacity = ret->capacity};
	for (uint32_t place = places.start; place < places.end;) {
		struct tagged_node holders[MOST_GATHERED];
		size_t count = 0;
		for (; place < places.end && count < MOST_GATHERED; place++) {
			holders[count] = (struct tagged_node){.node = nodes[place], .tag = place};
			count += bitmap_get(has_pointers, nodes[place]);
		}
		gather_pointers(search->graph, holders, count, &part);
	}
	*ret = part;
}

static void follow_parts(struct search *search, struct gathered *gathered)
{
	for (const held_vector *part = gathered->parts; part < gathered->parts + gathered->count; part++)
		if (part->count)
			follow_gathered(search, part->items, part->items + part->count);
	gathered->count = 0;
}

// The search's time goes into reading the pointers of nodes that lie all over. That needs no order, so all threads
// share it, while one follows the pointers that were read before.
static void follow_many(struct search *search)
{
	struct gathered *earlier = &search->gathered[0], *next = &search->gathered[1];
	while (search->count - search->expanded >= PLACES_IN_PART) {
		uint64_t start = search->expanded;
		size_t count = next->count = min_u64((search->count - start) / PLACES_IN_PART, GATHER_PARTS);
		search->expanded += count * PLACES_IN_PART;
		const struct search before = *search;
#pragma omp parallel
		{
#pragma omp master
			follow_parts(search, earlier);
#pragma omp for schedule(dynamic)
			for (size_t i = 0; i < count; i++)
				gather_part(&before,
				            (struct range){start + i * PLACES_IN_PART,
				                           start + (i + 1) * PLACES_IN_PART},
				            &next->parts[i]);
		}
		struct gathered *followed = earlier;
		earlier = next;
		next = followed;
	}
	struct range rest = {search->expanded, search->count};
	search->expanded = search->count;
	follow_parts(search, earlier);
	gather_part(search, rest, next->parts);
	next->count = 1;
	follow_parts(search, next);
}

static void follow_best(struct search *search)
{
	while (search->expanded < search->count) {
		if (search->count - search->expanded >= FEWEST_GATHERED) {
			follow_many(search);
			continue;
		}
		uint32_t place = search->expanded++;
		pointers_each(pointer, search->graph, search->ownership->nodes[place])
			follow(search, place, *pointer);
	}
}

static void end_wave(struct search *search)
{
	follow_best(search);
	size_t words = search->graph->node_count / 64 + 1;
	if (search->count - search->wave_start > words)
		memcpy(search->settled, search->reached, words * sizeof *search->reached);
	else
		for (uint32_t place = search->wave_start; place < search->count; place++)
			bitmap_set(search->settled, search->ownership->nodes[place]);
	search->wave_start = search->count;
}

// It takes many nodes at once, so that the processor can wait for them together.
static void flood(struct search *search, uint32_t from, enum grade worst, uint64_t *seen)
{
	u32_vector *stack = &search->flood_stack;
	held_vector *held = &search->flood_pointers;
	vector_push(stack, from);
	while (stack->count) {
		struct tagged_node nodes[MOST_GATHERED];
		size_t count = min_u64(stack->count, MOST_GATHERED);
		for (size_t i = 0; i < count; i++)
			nodes[i] = (struct tagged_node){.node = vector_pop(stack)};
		held->count = 0;
		gather_pointers(search->graph, nodes, count, held);
		vector_each(next, held) {
			uint32_t target = next->pointer.target;
			if (pointer_grade(next->pointer) > worst || bitmap_get(search->reached, target))
				continue;
			if (target != from)
				bitmap_clear(search->is_source, target);
			if (bitmap_claim(seen, target) && bitmap_get(search->has_pointers, target))
				vector_push(stack, target);
		}
	}
}

/** If the pointer runs against the direction of a doubly linked list, the one that runs with it; else NULL. */
static const struct pointer *forward_link(const struct graph *graph, uint32_t holder, const struct pointer *pointer)
{
	if (!pointer || pointer_grade(*pointer) != GRADE_YIELDING ||
	    !graph_may_be_list_node(graph, pointer->target))
		return NULL;
	pointers_each(forward, graph, pointer->target)
		if (forward->target == holder && pointer_grade(*forward) == GRADE_BEST)
			return forward;
	return NULL;
}

/** If the object is the last node of such a list, its pointer to the one before; else NULL. */
static const struct pointer *link_from_far_end(const struct graph *graph, uint32_t object)
{
	if (!graph_may_be_list_node(graph, object))
		return NULL;
	pointers_each(pointer, graph, object) {
		const struct pointer *forward = forward_link(graph, object, pointer);
		if (forward && !graph_pointer_at(graph, object, pointer_offset(graph, forward)) &&
		    forward_link(graph, pointer->target,
		                 graph_pointer_at(graph, pointer->target, pointer_offset(graph, pointer))))
			return pointer;
	}
	return NULL;
}

// A list that is held by its far end is followed to its beginning at once. At one node a wave, any stray pointer
// into its middle would get there first.
static void follow_reversed_list(struct search *search, uint32_t place, const struct pointer *pointer)
{
	const struct graph *graph = search->graph;
	if (pointer_grade(*pointer) != GRADE_YIELDING || bitmap_get(search->reached, pointer->target))
		return;
	const struct pointer *backward = link_from_far_end(graph, pointer->target);
	if (backward) {
		reach(search, place, pointer->target);
		place = search->count - 1;
		pointer = backward;
	}
	while (forward_link(graph, search->ownership->nodes[place], pointer) &&
	       !bitmap_get(search->reached, pointer->target)) {
		reach(search, place, pointer->target);
		place = search->count - 1;
		pointer = graph_pointer_at(graph, pointer->target, pointer_offset(graph, pointer));
	}
}

// Of the targets, only those are taken that no other leads to. So a stale word or a cursor into the middle of a
// structure gets nothing of it, although the pointer to its head is no better.
static void follow_sources(struct search *search, const u32_vector *places, enum grade grade)
{
	vector_each(place, places) {
		pointers_each(pointer, search->graph, search->ownership->nodes[*place]) {
			if (pointer_grade(*pointer) != grade || bitmap_get(search->reached, pointer->target) ||
			    !bitmap_claim(search->flooded, pointer->target))
				continue;
			bitmap_set(search->is_source, pointer->target);
			flood(search, pointer->target, GRADE_BEST, search->flooded);
		}
	}
	vector_each(place, places)
		pointers_each(pointer, search->graph, search->ownership->nodes[*place])
			if (pointer_grade(*pointer) == grade && bitmap_get(search->is_source, pointer->target))
				reach(search, *place, pointer->target);
}

/** Takes the places whose put-off pointers of that grade still lead to something new. */
static u32_vector take_put_off(struct search *search, enum grade grade)
{
	u32_vector places = {0};
	vector_each(edge, &search->put_off[grade])
		if (!bitmap_get(search->reached, edge->to) &&
		    (!places.count || *vector_last(&places) != edge->from))
			vector_push(&places, edge->from);
	vector_free(&search->put_off[grade]);
	return places;
}

static void follow_put_off(struct search *search, enum grade worst)
{
	for (enum grade grade = GRADE_YIELDING; grade <= worst;) {
		u32_vector places = take_put_off(search, grade);
		if (!places.count) {
			grade++;
			continue;
		}
		vector_each(place, &places)
			pointers_each(pointer, search->graph, search->ownership->nodes[*place])
				follow_reversed_list(search, *place, pointer);
		follow_best(search);
		follow_sources(search, &places, grade);
		vector_free(&places);
		end_wave(search);
		grade = GRADE_YIELDING;
	}
}

static void follow_roots(struct search *search, const uint64_t *ignored)
{
	const struct graph *graph = search->graph;
	AUTO_FREE struct ranked_root *roots = roots_in_order(graph);
	size_t next = 0;
	for (enum standing standing = 0; standing < STANDING_COUNT; standing++) {
		for (; next < graph->roots.count && roots[next].standing == standing; next++)
			if (!ignored || !bitmap_get(ignored, roots[next].node - graph->object_count))
				reach(search, 0, roots[next].node);
		end_wave(search);
		if (standing == STANDING_OWN_UNTYPED)
			follow_put_off(search, GRADE_YIELDING);
	}
	follow_put_off(search, GRADE_STALE);
}

// Where references are counted, a leak can hold collected objects, which are then no garbage. Such a leak is a
// runtime's object whose missing holder no scanned word can be, or any other object that nothing points at.
static void flood_from_lost(struct search *search, uint64_t *seen)
{
	const struct graph *graph = search->graph;
	const uint64_t *is_precise = graph->heaps->notes.is_precise;
	AUTO_FREE uint64_t *is_held = bitmap_new(graph->node_count);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (bitmap_get(search->reached, object))
			continue;
		pointers_each(pointer, graph, object)
			if (!pointer->is_precise || !is_precise || !bitmap_get(is_precise, pointer->target))
				bitmap_set(is_held, pointer->target);
	}
	for (uint32_t object = 0; object < graph->object_count; object++)
		if (!bitmap_get(seen, object) && !bitmap_get(is_held, object) &&
		    !heaps_is_collected(graph->heaps, object))
			flood(search, object, GRADE_YIELDING, seen);
}

/** The unreached objects that may head a counted cycle, largest first: each is a size's complement and an index. */
static u64_vector list_counted_objects(const struct search *search)
{
	const struct graph *graph = search->graph;
	AUTO_FREE uint64_t *is_listed = bitmap_new(graph->object_count);
	u64_vector list = {0};
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (search->reached[object / 64] == UINT64_MAX)
			object |= 63;
		if (bitmap_get(search->reached, object))
			continue;
		pointers_each(pointer, graph, object) {
			uint32_t target = pointer->target;
			if ((pointer->link == LINK_COUNTED || bitmap_get(graph->begins_in_module, target)) &&
			    !bitmap_get(search->reached, target) && bitmap_get(search->has_pointers, target) &&
			    bitmap_claim(is_listed, target))
				vector_push(&list, ~min_u64(block_size(graph->objects, target), UINT32_MAX) << 32 |
				                           target);
		}
	}
	vector_sort(&list, compare_u64);
	return list;
}

static void start_flood(struct search *search, uint32_t object, uint64_t *seen, u32_vector *starts)
{
	if (!bitmap_claim(seen, object))
		return;
	vector_push(starts, object);
	flood(search, object, GRADE_BEST, seen);
}

// An entry lies in a strongly connected component that nothing else points into. Flood from each object in turn
// that no flood has reached. No flood reaches the start of a later one, so going through the starts backwards, each
// that is still unreached is an entry. Any order will do, so leaked cycles are begun at their largest counted
// object: by address, those of one shape would get heads of several types.
static void follow_entries(struct search *search, bool only_collected)
{
	const struct graph *graph = search->graph;
	AUTO_FREE uint64_t *seen = bitmap_new(graph->node_count);
	memcpy(seen, search->reached, (graph->node_count / 64 + 1) * sizeof *seen);
	u32_vector starts = {0};
	if (only_collected && graph->heaps->notes.is_collected)
		flood_from_lost(search, seen);
	if (!only_collected) {
		u64_vector counted = list_counted_objects(search);
		vector_each(entry, &counted)
			start_flood(search, (uint32_t)*entry, seen, &starts);
		vector_free(&counted);
	}
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (seen[object / 64] == UINT64_MAX)
			object |= 63;
		if (!bitmap_get(seen, object) && (!only_collected || heaps_is_collected(graph->heaps, object)))
			start_flood(search, object, seen, &starts);
	}
	while (starts.count) {
		uint32_t object = vector_pop(&starts);
		if (!bitmap_get(search->reached, object))
			reach(search, 0, object);
		follow_best(search);
	}
	end_wave(search);
	vector_free(&starts);
}

static void turn_nodes_into_places(const struct search *search)
{
	const uint32_t *nodes = search->ownership->nodes;
	uint32_t node_count = search->graph->node_count;
	AUTO_FREE uint64_t *is_target = bitmap_new(node_count);
	vector_each(edge, search->extra)
		bitmap_set(is_target, edge->to);
	AUTO_FREE uint32_t *before = bitmap_ranks(is_target, node_count);
	AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, bitmap_rank(is_target, before, node_count));
	struct edge *edges = search->extra->items;
#pragma omp parallel if (search->count > PLACES_FOR_THREADS)
	{
#pragma omp for schedule(dynamic, PLACES_FOR_THREADS)
		for (uint32_t place = 1; place < search->count; place++) {
			if (search->count - place > LOOK_AHEAD)
				__builtin_prefetch(&is_target[nodes[place + LOOK_AHEAD] / 64]);
			if (bitmap_get(is_target, nodes[place]))
				places[bitmap_rank(is_target, before, nodes[place])] = place;
		}
#pragma omp for schedule(static)
		for (size_t i = 0; i < search->extra->count; i++)
			edges[i].to = places[bitmap_rank(is_target, before, edges[i].to)];
	}
}

void ownership_search(struct ownership *ownership, const uint64_t *ignored, edge_vector *extra)
{
	const struct graph *graph = ownership->graph;
	struct search search = {.ownership = ownership,
	                        .graph = graph,
	                        .reached = bitmap_new(graph->node_count),
	                        .settled = bitmap_new(graph->node_count),
	                        .flooded = bitmap_new(graph->node_count),
	                        .is_source = bitmap_new(graph->node_count),
	                        .has_pointers = graph_find_holders(graph),
	                        .count = 1,
	                        .expanded = 1,
	                        .wave_start = 1,
	                        .extra = extra};
	ownership->nodes[0] = NO_NODE;
	follow_roots(&search, ignored);
	for (uint32_t root = graph->object_count; root < graph->node_count; root++)
		if (!bitmap_get(search.reached, root))
			reach(&search, 0, root);
	search.expanded = search.count; // those are the ignored roots
	ownership->garbage_start = search.count;
	follow_entries(&search, true);
	follow_put_off(&search, GRADE_STALE);
	ownership->leaks_start = search.count;
	follow_entries(&search, false);
	turn_nodes_into_places(&search);
	free(search.reached);
	free(search.settled);
	free(search.flooded);
	free(search.is_source);
	for (enum grade grade = 0; grade < GRADE_COUNT; grade++)
		vector_free(&search.put_off[grade]);
	free(search.has_pointers);
	vector_free(&search.flood_stack);
	vector_free(&search.flood_pointers);
	for (size_t i = 0; i < GATHER_PARTS; i++) {
		vector_free(&search.gathered[0].parts[i]);
		vector_free(&search.gathered[1].parts[i]);
	}
}
