// The search gives each node its place and its holder. The general algorithm for dominators then runs on a skeleton
// of the graph, and sizes are summed up the tree.
#include "ownership/ownership.h"

#include "base/bitmap.h"
#include "ownership/search.h"
#include "ownership/shared.h"

enum { PLACES_IN_TASK = 1 << 12 };

static int compare_cycles(const void *left, const void *right)
{
	const struct cycle *a = left, *b = right;
	return a->entry != b->entry ? COMPARE(a->entry, b->entry) : COMPARE(a->holder, b->holder);
}

/** By place, from `start` on: the number of the root or the entry from which the search came there. */
static struct packed find_tops(const struct ownership *ownership, uint32_t start, uint32_t end, u32_vector *tops)
{
	struct packed top_of = packed_new(end - start, 0);
	for (uint32_t place = start; place < end; place++) {
		uint32_t holder = ownership->dominators[place];
		if (!holder) {
			packed_expect(&top_of, tops->count);
			vector_push(tops, place);
		}
		packed_set(&top_of, place - start, holder ? packed_get(&top_of, holder - start) : tops->count - 1);
	}
	return top_of;
}

static void drop_edges_between_roots(const struct ownership *ownership, const uint64_t *may_be_shared,
                                     edge_vector *extra)
{
	u32_vector roots = {0};
	AUTO(packed_free) struct packed root_of = find_tops(ownership, 0, ownership->garbage_start, &roots);
	vector_free(&roots);
	size_t kept = 0;
	vector_each(edge, extra)
		if (edge->to >= ownership->garbage_start ||
		    (edge->from < ownership->garbage_start &&
		     packed_get(&root_of, edge->from) == packed_get(&root_of, edge->to)) ||
		    bitmap_get(may_be_shared, ownership->nodes[edge->to]))
			extra->items[kept++] = *edge;
	extra->count = kept;
}

// A way back closes a cycle too, but what is declared to be weak does not.
static void find_cycles(struct ownership *ownership)
{
	u32_vector entries = {0};
	AUTO(packed_free)
	struct packed entry_of = find_tops(ownership, ownership->garbage_start, ownership->count, &entries);
	for (uint32_t place = ownership->garbage_start; place < ownership->count; place++) {
		uint32_t entry = entries.items[packed_get(&entry_of, place - ownership->garbage_start)];
		pointers_each(pointer, ownership->graph, ownership->nodes[place])
			if (pointer->target == ownership->nodes[entry] &&
			    (!link_is_weak(pointer->link) || pointer->yields))
				vector_push(&ownership->cycles, (struct cycle){.entry = entry, .holder = place});
	}
	vector_free(&entries);
	vector_sort(&ownership->cycles, compare_cycles);
	size_t kept = 0;
	vector_each(cycle, &ownership->cycles)
		if (!kept || cycle->entry != ownership->cycles.items[kept - 1].entry)
			ownership->cycles.items[kept++] = *cycle;
	ownership->cycles.count = kept;
}

// In two short loops, so that the processor can wait for many objects at once.
static void fetch_sizes(struct ownership *ownership, uint32_t start, uint32_t end)
{
	const struct blocks *objects = ownership->graph->objects;
	const uint32_t *nodes = ownership->nodes;
	uint32_t *lower = ownership->retained.lower;
	for (size_t place = start; place < end; place++)
		lower[place] = nodes[place] < objects->count ? objects->sizes[nodes[place]] : 0;
	for (size_t place = start; place < end; place++)
		if (objects->header_sizes || lower[place] == UNUSUAL_SIZE)
			sizes_raise(&ownership->retained, place, ownership_size(ownership, place));
}

static void move_to_dominators(struct ownership *ownership, const struct skeleton *skeleton,
                               const uint32_t *dominators)
{
	uint64_t *is_joined = bitmap_new(ownership->count);
	bitmap_each(member, skeleton->is_joined, skeleton->count) {
		uint32_t place = skeleton->places[member];
		bitmap_set(is_joined, place);
		vector_push(&ownership->joined.holders, ownership->dominators[place]);
		ownership->dominators[place] = skeleton->places[dominators[member]];
	}
	ownership->joined.places = is_joined;
	ownership->joined.ranks = bitmap_ranks(is_joined, ownership->count);
}

// The general algorithm has one thread, so the others meanwhile give each place its own size.
static void find_dominators_and_sizes(struct ownership *ownership, const uint64_t *may_be_shared,
                                      edge_vector *extra)
{
	ownership->retained = sizes_new(ownership->count);
	AUTO(skeleton_free) struct skeleton skeleton = {0};
	AUTO_FREE uint32_t *dominators = NULL;
#pragma omp parallel if (ownership->count >= FEWEST_FOR_THREADS)
	{
#pragma omp master
		{
			drop_edges_between_roots(ownership, may_be_shared, extra);
			find_cycles(ownership);
			skeleton = skeleton_build(ownership, extra);
			dominators = skeleton_dominators(&skeleton);
		}
#pragma omp for schedule(dynamic)
		for (size_t start = 0; start < ownership->count; start += PLACES_IN_TASK)
			fetch_sizes(ownership, start, min_u64(start + PLACES_IN_TASK, ownership->count));
	}
	move_to_dominators(ownership, &skeleton, dominators);
	shared_find(ownership, &skeleton);
}

static void sum_retained(struct ownership *ownership)
{
	struct sizes retained = ownership->retained;
	for (uint32_t place = ownership->count; --place;) {
		uint32_t dominator = ownership->dominators[place];
		sizes_raise(&retained, dominator, sizes_get(&retained, dominator) + sizes_get(&retained, place));
	}
}

struct ownership *ownership_decide(const struct graph *graph, const uint64_t *may_be_shared,
                                   const uint64_t *ignored)
{
	struct ownership *ownership = NEW(struct ownership);
	*ownership = (struct ownership){.graph = graph, .count = graph->node_count + 1};
	ownership->nodes = NEW_FULL_ARRAY(uint32_t, ownership->count);
	ownership->dominators = NEW_FULL_ARRAY(uint32_t, ownership->count);
	edge_vector extra = {0};
	ownership_search(ownership, ignored, &extra);
	find_dominators_and_sizes(ownership, may_be_shared, &extra);
	sum_retained(ownership);
	return ownership;
}

void ownership_destroy(struct ownership *ownership)
{
	if (!ownership)
		return;
	free(ownership->nodes);
	free(ownership->joined.places);
	free(ownership->joined.ranks);
	vector_free(&ownership->joined.holders);
	free(ownership->dominators);
	sizes_free(&ownership->retained);
	free(ownership->places);
	vector_free(&ownership->shared);
	vector_free(&ownership->cycles);
	free(ownership);
}
