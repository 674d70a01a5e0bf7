#include "structures/rivals.h"

#include "base/bitmap.h"
#include "scan/referrers.h"
#include "structures/steps.h"

enum { LEAST_PERCENT = 50, INDEX_PERCENT = 80 };

struct candidate {
	uint32_t holder;
	const char *step;
	uint32_t reached;
};

struct search {
	const struct structures *structures;
	uint32_t pile;
	VECTOR(struct candidate) candidates;
	struct map ids, reached;
};

static void add_pointer(struct search *search, uint32_t node, const struct pointer *pointer)
{
	const struct structures *structures = search->structures;
	struct ownership *ownership = structures->ownership;
	const struct root *root = graph_root(ownership->graph, node);
	uint32_t place = ownership_place(ownership, node), holder = structures->of_place[place];
	if ((root && root->rank == RANK_RAW) || place >= ownership->garbage_start ||
	    structure_is_within(structures, holder, search->pile))
		return;
	const char *step = step_name(structures->grouping, node, pointer);
	uint64_t key = hash_pair(holder, (uintptr_t)step);
	if (!map_get(&search->ids, key)) {
		vector_push(&search->candidates, (struct candidate){.holder = holder, .step = step});
		map_put(&search->ids, key, search->candidates.count);
	}
	search->candidates.items[map_get(&search->ids, key) - 1].reached +=
		map_claim(&search->reached, hash_pair(key, pointer->target));
}

static bool is_owner(const struct structures *structures, uint32_t part, const struct candidate *candidate)
{
	const struct structure *field = structure_at(structures, structure_at(structures, part)->parent);
	return field->parent == candidate->holder && field->name == candidate->step;
}

// Such a root only says that the memory is mapped.
static bool is_under_mapping(const struct structures *structures, uint32_t id)
{
	uint32_t node = structure_node(structures, structure_root(structures, id));
	const struct root *root = node == NO_NODE ? NULL : graph_root(structures->ownership->graph, node);
	return root && root->kind == ROOT_MAPPING;
}

// It has about as many nodes or elements as it has pointers to the entries.
static bool is_index(const struct structures *structures, const struct entries *entries, const struct rival *rival)
{
	const struct structure *holder = structure_at(structures, rival->holder);
	const struct graph *graph = structures->ownership->graph;
	if (holder->kind != STRUCTURE_PART || rival->percent < INDEX_PERCENT)
		return false;
	uint32_t node = structure_node(structures, rival->holder);
	uint64_t size = holder->count * (holder->is_array ? graph_pointer_count(graph, node) : 1);
	return entries->objects >= MANY &&
	       size <= (holder->is_array ? 3 : 1) * (entries->objects + entries->objects / 4);
}

static int compare_rivals(const void *left, const void *right)
{
	const struct rival *a = left, *b = right;
	return a->percent != b->percent ? COMPARE(b->percent, a->percent)
	       : a->holder != b->holder ? COMPARE(a->holder, b->holder)
	                                : strcmp(a->step, b->step);
}

void rivals_find(const struct structures *structures, uint32_t pile, const struct entries *entries,
                 rival_vector *ret)
{
	const struct graph *graph = structures->ownership->graph;
	AUTO_FREE uint64_t *is_sampled = bitmap_new(graph->object_count);
	vector_each(object, &entries->sample)
		bitmap_set(is_sampled, *object);
	struct search search = {.structures = structures, .pile = pile};
	uint32_t node = 0;
	AUTO_FREE uint64_t *selected = referrers_select(graph, is_sampled);
	bitmap_each(index, selected, graph->pointers.count) {
		const struct pointer *pointer = &graph->pointers.items[index];
		node = graph_holder_of(graph, index, node);
		if (pointer->link != LINK_BORROWED || pointer->yields)
			add_pointer(&search, node, pointer);
	}
	vector_each(candidate, &search.candidates) {
		struct rival rival = {.holder = candidate->holder,
		                      .step = candidate->step,
		                      .percent = percent_of(candidate->reached, entries->sample.count)};
		rival.is_index = is_index(structures, entries, &rival);
		if (rival.percent >= LEAST_PERCENT && !is_owner(structures, entries->part, candidate) &&
		    !is_under_mapping(structures, candidate->holder))
			vector_push(ret, rival);
	}
	vector_sort(ret, compare_rivals);
	vector_free(&search.candidates);
	map_free(&search.ids);
	map_free(&search.reached);
}
