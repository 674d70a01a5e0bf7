#include "pools/referred.h"

#include "base/text.h"
#include "heap/late.h"

enum { LINK_WORDS = 4 }; // the head of a list or a tree has its links among so many

struct search {
	struct referrals *referrals;
	struct typing *typing;
	const struct graph *graph;
	u32_vector queue;
	size_t next;
	struct map typed_pools; // those in which a typed value has been reached
};

static bool is_ownership_alone(const struct pointer *pointer)
{
	return pointer->is_precise && pointer->slot == LAST_SLOT;
}

static bool is_typed(const struct search *search, uint32_t object)
{
	const struct label *label = typing_label(search->typing, object);
	return label_evidence(label) >= EVIDENCE_DECLARED && label->type;
}

static void reach(struct search *search, uint32_t referrer, uint32_t object)
{
	if (search->referrals->referrers[object] != NO_NODE)
		return;
	search->referrals->referrers[object] = referrer;
	vector_push(&search->queue, object);
}

// The elements of a list or a tree point back at its head, and so have cut the untyped value around that in two.
static bool continues_before(const struct search *search, uint32_t object)
{
	const struct graph *graph = search->graph;
	if (object >= graph->object_count ||
	    block_end(graph->objects, object - 1) != block_start(graph->objects, object) ||
	    is_typed(search, object) || is_typed(search, object - 1) || !heaps_is_in_chunk(graph->heaps, object))
		return false;
	const struct pointer *end = graph_pointer_from(graph, object, (uint64_t)LINK_WORDS * graph->word_size);
	for (const struct pointer *out = graph_pointer_from(graph, object, 0); out < end; out++) {
		const struct pointer *back = graph_pointer_from(graph, out->target, 0);
		for (unsigned i = 0;
		     i < LINK_WORDS && back + i < graph->pointers.items + graph->first[out->target + 1]; i++)
			if (back[i].target == object)
				return true;
	}
	return false;
}

// What a pool's own records point at in it, such as its free part, is not referred to for that.
static void expand(struct search *search, uint32_t object)
{
	const struct heaps *heaps = search->graph->heaps;
	const struct memory_pool *pool = heaps_pool_of(heaps, object);
	bool is_record = pool && (pool->object == object ||
	                          equal(graph_runtime_type(search->graph, object)->name, CHUNK_RECORD_TYPE));
	if (pool && !is_record && is_typed(search, object))
		map_claim(&search->typed_pools, (uintptr_t)pool);
	pointers_each(pointer, search->graph, object) {
		bool is_stale = pointer->link == LINK_STALE && !heaps_is_mapping(heaps, object);
		if (!is_stale && !is_ownership_alone(pointer) &&
		    !(is_record && heaps_pool_of(heaps, pointer->target) == pool))
			reach(search, object, pointer->target);
	}
	if (pool && !is_record && continues_before(search, object + 1))
		reach(search, object, object + 1);
}

// One stale word on a stack can lead through all of a pool's dead values. So where types show how the program
// reaches a pool, raw words do not count.
static void search_from(struct search *search, bool are_raw)
{
	const struct graph *graph = search->graph;
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		if ((graph_root(graph, node)->rank == RANK_RAW) != are_raw)
			continue;
		pointers_each(pointer, graph, node) {
			bool is_doubted = are_raw && heaps_is_in_chunk(graph->heaps, pointer->target) &&
			                  map_get(&search->typed_pools,
			                          (uintptr_t)heaps_pool_of(graph->heaps, pointer->target));
			if (!is_doubted && (are_raw || pointer->link != LINK_STALE))
				reach(search, node, pointer->target);
		}
	}
	while (search->next < search->queue.count)
		expand(search, search->queue.items[search->next++]);
}

void referrals_find(struct referrals *referrals, struct typing *typing)
{
	const struct graph *graph = typing->graph;
	*referrals = (struct referrals){.referrers = NEW_ARRAY(uint32_t, graph->object_count),
	                                .is_pooled = bitmap_new(graph->object_count)};
	for (uint32_t object = 0; object < graph->object_count; object++) {
		referrals->referrers[object] = NO_NODE;
		pointers_each(pointer, graph, object)
			if (is_ownership_alone(pointer))
				bitmap_set(referrals->is_pooled, pointer->target);
	}
	struct search search = {.referrals = referrals, .typing = typing, .graph = graph};
	search_from(&search, false);
	search_from(&search, true);
	vector_free(&search.queue);
	map_free(&search.typed_pools);
}

void referrals_free(struct referrals *referrals)
{
	free(referrals->referrers);
	free(referrals->is_pooled);
}
