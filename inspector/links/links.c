// A claim is a number, made from the pointer's kind and from what the survey found about its field. So all objects
// that the same fields point at go to the same one, and a structure is not split between its indexes. One pass
// finds the best claim to each object that has several pointers to it, and a second marks the pointers that fall
// short.
#include "links/links.h"

#include "links/popped.h"
#include "links/standing.h"
#include "links/survey.h"

#include <math.h>

enum {
	FEWEST_FOR_TABLE = 8, // a field that reaches fewer of a sample is a lone pointer, like a variable
	CHAIN_DISCOUNT = 4,   // a table beats a list through the same objects, unless it has far fewer of them
	CYCLE_DISCOUNT = 8,   // and a list beats the ways back from the parts of its own nodes
	REACH_STEPS = 16,     // for each doubling: a claim has the logarithm of its reach
	CURSOR_DOUBLINGS = 4, // a field that reaches so much less than the best is a cursor
	POINTERS_IN_TASK = 1 << 12,
};

/** The parts of a claim, from the least weighty. Lone pointers have no reach and no tie-break, so they are equals.
 */
enum {
	CLAIM_IS_BORROWED = 1, // all that such a pointer has, which is more than a raw word has
	CLAIM_IN_CHAIN = 1 << 1,
	CLAIM_HAS_TWO_ENDS = 1 << 2,
	CLAIM_TIE_BREAK_SHIFT = 3,
	CLAIM_TIE_BREAK_BITS = 10,
	CLAIM_AT_START = 1 << 13,
	CLAIM_REACH_SHIFT = 14,
	CLAIM_REACH_BITS = 14,
	CLAIM_IS_SOLE = 1 << 28,
	CLAIM_KIND_SHIFT = 29,
};

/** One pointer's case. */
struct __attribute__((packed)) claim {
	uint32_t strength;
	uint8_t role : 3; // an enum field_role
	bool is_raw : 1;
	bool is_stray : 1; // one of many words in untyped blocks that lead into the middle of one object
};

struct claims {
	struct survey survey;
	struct graph *graph;
	uint8_t *standings;
	uint64_t *popped;                       // see popped.h
	u32_vector weights;                     // of the survey's uses
	uint32_t *pointer_ranks, *object_ranks; // in the bitmaps of the survey's counts
	struct claim *list;                     // by the rank of the pointer
	uint32_t *best;                         // strengths, by the rank of the object
	bool *is_indexed;                       // likewise: whether a table or a one-way chain has the object
};

/** The node whose pointers one thread is at. */
struct visit {
	const struct root *root;
	bool is_popped;
	struct holder_fields holder;
	struct recent_uses uses;
};

static uint32_t weigh_link(enum link_kind link)
{
	return LINK_BORROWED - link;
}

static uint32_t claim_kind(uint32_t strength)
{
	return strength >> CLAIM_KIND_SHIFT;
}

static uint32_t claim_reach(uint32_t strength)
{
	return low_bits(strength >> CLAIM_REACH_SHIFT, CLAIM_REACH_BITS);
}

static uint32_t weigh_use(const struct field_use *use)
{
	bool is_chain = role_is_chain(use->role);
	if (use->role == ROLE_SHARING)
		return 0;
	if (use->role == ROLE_COMPANION || use->sampled < (is_chain ? CHAIN_DISCOUNT : FEWEST_FOR_TABLE))
		return CLAIM_IS_SOLE;
	double discount = is_chain ? CHAIN_DISCOUNT : use->role == ROLE_CYCLE ? CYCLE_DISCOUNT : 1;
	uint32_t reach = 1 + (uint32_t)(REACH_STEPS * log2((double)use->reach / discount));
	uint32_t tie_break = low_bits(use->key, CLAIM_TIE_BREAK_BITS);
	return CLAIM_IS_SOLE | reach << CLAIM_REACH_SHIFT | tie_break << CLAIM_TIE_BREAK_SHIFT |
	       (is_chain ? CLAIM_IN_CHAIN : 0) | (use->role == ROLE_FORWARD ? CLAIM_HAS_TWO_ENDS : 0);
}

// Of two plain indexes one must be the owner, but two counted ones are both.
static uint32_t weight_of_use(const struct claims *claims, const struct field_use *use, enum link_kind link)
{
	uint32_t tie_break = ((1U << CLAIM_TIE_BREAK_BITS) - 1) << CLAIM_TIE_BREAK_SHIFT;
	return claims->weights.items[use - claims->survey.uses.items] & ~(link == LINK_COUNTED ? tie_break : 0);
}

static inline struct claim claim_of(const struct claims *claims, struct visit *visit, struct pointer pointer)
{
	const struct root *root = visit->root;
	if (root && claims->standings[root - claims->graph->roots.items] == STANDING_RAW)
		return (struct claim){.is_raw = true};
	if (pointer.link == LINK_BORROWED)
		return (struct claim){.strength = CLAIM_IS_BORROWED};
	uint32_t kind = weigh_link(pointer.link) << CLAIM_KIND_SHIFT;
	// An object has one owner, so a local that seems to own what something else does has been moved from.
	if (pointer.link == LINK_OWNING)
		return (struct claim){.strength = kind | (root && root->kind == ROOT_STACK ? 0 : CLAIM_IS_SOLE)};
	const struct field_use *use = survey_recent_use(&claims->survey, &visit->uses, &visit->holder, pointer);
	if (use && (use->role == ROLE_WAY_BACK || use->role == ROLE_BACKWARD))
		return (struct claim){.role = use->role};
	if (visit->is_popped && use && role_is_chain(use->role) && !bitmap_get(claims->popped, pointer.target))
		return (struct claim){.strength = kind | CLAIM_AT_START | CLAIM_IN_CHAIN, .role = use->role};
	return (struct claim){.strength = kind | (pointer.is_start ? CLAIM_AT_START : 0) |
	                                  (use ? weight_of_use(claims, use, pointer.link) : CLAIM_IS_SOLE),
	                      .is_stray = use && use->role == ROLE_SHARING && !pointer.is_start &&
	                                  visit->holder.id < SIZE_GROUPS,
	                      .role = use ? use->role : ROLE_SOLE};
}

static void raise_best(uint32_t *best, uint32_t strength) // NOLINT(readability-non-const-parameter)
{
	uint32_t known = __atomic_load_n(best, __ATOMIC_RELAXED);
	while (known < strength &&
	       !__atomic_compare_exchange_n(best, &known, strength, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
}

// Two companions belong together, whichever is reached first. And a runtime's variable is the best name for what it
// holds, although the runtime's own tables of variables point there too.
static bool is_exempt(bool is_in_root, struct pointer pointer, struct claim claim, uint32_t best)
{
	return claim_kind(claim.strength) == claim_kind(best) &&
	       (claim.role == ROLE_COMPANION || (is_in_root && pointer.is_precise && !(best & CLAIM_IN_CHAIN)));
}

// The pointer to the far end of a doubly linked list looks like a cursor, and may be all that holds the list.
static bool is_cursor(struct claim claim, uint32_t best, bool is_indexed)
{
	return claim_kind(claim.strength) == claim_kind(best) && claim.role == ROLE_SOLE &&
	       (is_indexed || !(best & CLAIM_HAS_TWO_ENDS)) &&
	       claim_reach(claim.strength) + CURSOR_DOUBLINGS * REACH_STEPS < claim_reach(best);
}

static void judge(bool is_in_root, struct pointer *pointer, struct claim claim, uint32_t best, bool is_indexed)
{
	bool leads_back = claim.role == ROLE_WAY_BACK || claim.role == ROLE_BACKWARD;
	if (pointer->link == LINK_BORROWED ||
	    (!leads_back && (claim.strength >= best || is_exempt(is_in_root, *pointer, claim, best))))
		return;
	pointer->yields = true;
	if (pointer->link == LINK_OWNING)
		pointer->link = LINK_STALE;
	else if (pointer->link == LINK_PLAIN &&
	         (claim.role == ROLE_WAY_BACK || claim.is_raw || (claim.is_stray && best & CLAIM_AT_START) ||
	          is_cursor(claim, best, is_indexed)))
		pointer->link = LINK_BORROWED;
}

/** The pointers of one task that have rivals. */
struct batch {
	size_t count;
	struct claim *claims;
	uint32_t indexes[POINTERS_IN_TASK], ranks[POINTERS_IN_TASK]; // the latter of their targets
};

// In short loops, so that the processor can wait for many targets at once.
static void open_batch(const struct claims *claims, size_t first, struct batch *ret)
{
	const struct referrer_counts *counts = &claims->survey.counts;
	const struct pointer *pointers = claims->graph->pointers.items;
	size_t count = 0, end = min_u64(first + POINTERS_IN_TASK, claims->graph->pointers.count);
	bitmap_each_in(index, counts->has_rivals, first, end)
		ret->indexes[count++] = index;
	ret->count = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t index = ret->indexes[i], target = pointers[index].target;
		ret->indexes[ret->count] = index;
		ret->ranks[ret->count] = bitmap_rank(counts->has_several, claims->object_ranks, target);
		ret->count += bitmap_get(counts->has_several, target);
	}
	ret->claims = claims->list + bitmap_rank(counts->has_rivals, claims->pointer_ranks, first);
}

static void make_claims(const struct claims *claims, const struct batch *batch)
{
	const struct graph *graph = claims->graph;
	struct visit visit = {0};
	for (size_t i = 0; i < batch->count; i++)
		packed_fetch(&claims->survey.grouping->typing->label_of,
		             graph->pointers.items[batch->indexes[i]].target);
	for (uint32_t i = 0, node = 0, end = 0; i < batch->count; i++) {
		// In an object, a pointer that is declared to own or to borrow says all by itself.
		enum link_kind link = graph->pointers.items[batch->indexes[i]].link;
		bool needs_holder = (link != LINK_OWNING && link != LINK_BORROWED) ||
		                    batch->indexes[i] >= graph->first[graph->object_count];
		if (needs_holder && batch->indexes[i] >= end) {
			node = graph_holder_of(graph, batch->indexes[i], node);
			end = graph->first[node + 1];
			visit.root = graph_root(graph, node);
			visit.is_popped = !visit.root && bitmap_get(claims->popped, node);
			visit.holder = survey_holder(&claims->survey, node);
		}
		batch->claims[i] = claim_of(claims, &visit, graph->pointers.items[batch->indexes[i]]);
	}
	for (size_t i = 0; i < batch->count; i++) {
		struct claim claim = batch->claims[i];
		bool *is_indexed = &claims->is_indexed[batch->ranks[i]];
		raise_best(&claims->best[batch->ranks[i]], claim.strength);
		// A store takes the line from other threads, so it is not made twice.
		if (claim_reach(claim.strength) && claim.role != ROLE_FORWARD && claim.role != ROLE_CYCLE &&
		    !__atomic_load_n(is_indexed, __ATOMIC_RELAXED))
			__atomic_store_n(is_indexed, true, __ATOMIC_RELAXED);
	}
}

static void judge_claims(const struct claims *claims, const struct batch *batch)
{
	const struct graph *graph = claims->graph;
	for (size_t i = 0; i < batch->count; i++)
		judge(batch->indexes[i] >= graph->first[graph->object_count],
		      &graph->pointers.items[batch->indexes[i]], batch->claims[i], claims->best[batch->ranks[i]],
		      claims->is_indexed[batch->ranks[i]]);
}

static void visit_batches(const struct claims *claims, void (*visit)(const struct claims *, const struct batch *))
{
	size_t count = claims->graph->pointers.count;
#pragma omp parallel for schedule(dynamic, 4) if (count >= FEWEST_FOR_THREADS)
	for (size_t first = 0; first < count; first += POINTERS_IN_TASK) {
		struct batch batch;
		open_batch(claims, first, &batch);
		visit(claims, &batch);
	}
}

static uint64_t *find_counted_entries(const struct claims *claims)
{
	uint64_t *entries = bitmap_new(claims->graph->object_count);
	const uint32_t *best = claims->best;
	bitmap_each(object, claims->survey.counts.has_several, claims->graph->object_count) {
		if (claim_kind(*best) == weigh_link(LINK_COUNTED) && claim_reach(*best) &&
		    !(*best & CLAIM_IN_CHAIN))
			bitmap_set(entries, object);
		best++;
	}
	return entries;
}

uint64_t *links_decide(const struct object_groups *grouping)
{
	struct claims claims = {.graph = grouping->typing->graph,
	                        .standings = standings_find(grouping->typing->graph)};
	survey_take(&claims.survey, grouping);
	claims.popped = popped_find(&claims.survey);
	vector_each(use, &claims.survey.uses)
		vector_push(&claims.weights, weigh_use(use));
	const struct referrer_counts *counts = &claims.survey.counts;
	size_t objects = claims.graph->object_count, pointers = claims.graph->pointers.count;
	claims.object_ranks = bitmap_ranks(counts->has_several, objects);
	claims.pointer_ranks = bitmap_ranks(counts->has_rivals, pointers);
	size_t shared = bitmap_rank(counts->has_several, claims.object_ranks, objects);
	claims.list = NEW_ARRAY(struct claim, bitmap_rank(counts->has_rivals, claims.pointer_ranks, pointers));
	claims.best = NEW_FULL_ARRAY(uint32_t, shared);
	claims.is_indexed = NEW_FULL_ARRAY(bool, shared);
	visit_batches(&claims, make_claims);
	visit_batches(&claims, judge_claims);
	uint64_t *entries = find_counted_entries(&claims);
	free(claims.standings);
	free(claims.popped);
	vector_free(&claims.weights);
	free(claims.pointer_ranks);
	free(claims.object_ranks);
	free(claims.list);
	free(claims.best);
	free(claims.is_indexed);
	survey_free(&claims.survey);
	return entries;
}
