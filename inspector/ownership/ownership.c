// Most objects have one pointer to them, and its holder is their dominator. Only the pointers that the search did
// not need can change that. So the general algorithm runs on a skeleton: both ends of those pointers, and the
// search's paths to them.
#include "ownership/ownership.h"

#include "base/bitmap.h"
#include "ownership/search.h"

enum { LOOK_AHEAD = 32 };

struct skeleton {
	uint32_t count;
	uint32_t *places; // in order
	struct adjacency successors;
};

static void mark_path(const struct ownership *ownership, uint64_t *is_member, uint32_t place)
{
	while (bitmap_claim(is_member, place))
		place = ownership->holders[place];
}

/** Takes the edges over. */
static struct skeleton skeleton_build(const struct ownership *ownership, edge_vector *edges)
{
	AUTO_FREE uint64_t *is_member = bitmap_new(ownership->count);
	bitmap_set(is_member, 0);
	vector_each(edge, edges) {
		mark_path(ownership, is_member, edge->from);
		mark_path(ownership, is_member, edge->to);
	}
	AUTO_FREE uint32_t *ranks = bitmap_ranks(is_member, ownership->count);
	vector_each(edge, edges)
		*edge = (struct edge){bitmap_rank(is_member, ranks, edge->from),
		                      bitmap_rank(is_member, ranks, edge->to)};
	struct skeleton skeleton = {1, NEW_ARRAY(uint32_t, bitmap_rank(is_member, ranks, ownership->count))};
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!bitmap_get(is_member, place))
			continue;
		vector_push(edges, (struct edge){bitmap_rank(is_member, ranks, ownership->holders[place]),
		                                 skeleton.count});
		skeleton.places[skeleton.count++] = place;
	}
	skeleton.successors = adjacency_of_successors(skeleton.count, edges);
	vector_free(edges);
	return skeleton;
}

struct named_member {
	const char *name;
	uint32_t member;
};

static int compare_names(const void *left, const void *right)
{
	const struct named_member *a = left, *b = right;
	int order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->member, b->member);
}

typedef uint32_t sharers[LENGTH(((struct shared_object *)0)->roots)];

static bool add_sharer(sharers roots, uint32_t root)
{
	for (size_t i = 0; i < sizeof(sharers) / sizeof *roots; i++) {
		if (roots[i] == root)
			return false;
		if (roots[i] == NO_NODE) {
			roots[i] = root;
			return true;
		}
	}
	return false;
}

// Roots flood the skeleton in name order, and a flood stops where three have been before. Namesakes count as one.
static void flood_from_roots(const struct ownership *ownership, const struct skeleton *skeleton, sharers *reached)
{
	const struct adjacency *successors = &skeleton->successors;
	VECTOR(struct named_member) roots = {0};
	for (uint32_t i = successors->first[0]; i < successors->first[1]; i++) {
		const struct root *root =
			graph_root(ownership->graph, ownership->nodes[skeleton->places[successors->nodes[i]]]);
		if (root)
			vector_push(&roots, (struct named_member){root->name, successors->nodes[i]});
	}
	vector_sort(&roots, compare_names);
	u32_vector stack = {0};
	uint32_t node = NO_NODE;
	vector_each(root, &roots) {
		if (root == roots.items || strcmp(root->name, root[-1].name) != 0)
			node = ownership->nodes[skeleton->places[root->member]];
		for (vector_push(&stack, root->member); stack.count;) {
			uint32_t member = vector_pop(&stack);
			for (uint32_t i = successors->first[member]; i < successors->first[member + 1]; i++)
				if (add_sharer(reached[successors->nodes[i]], node))
					vector_push(&stack, successors->nodes[i]);
		}
	}
	vector_free(&stack);
	vector_free(&roots);
}

static void find_shared(struct ownership *ownership, const struct skeleton *skeleton)
{
	AUTO_FREE sharers *reached = NULL;
	for (uint32_t member = 1; member < skeleton->count; member++) {
		uint32_t place = skeleton->places[member];
		if (ownership->dominators[place] || !ownership->holders[place] || place >= ownership->garbage_start)
			continue;
		if (!reached) {
			reached = memset(NEW_ARRAY(sharers, skeleton->count), 0xff,
			                 skeleton->count * sizeof *reached);
			flood_from_roots(ownership, skeleton, reached);
		}
		struct shared_object *shared = vector_push(&ownership->shared, (struct shared_object){place});
		memcpy(shared->roots, reached[member], sizeof shared->roots);
	}
}

static int compare_cycles(const void *left, const void *right)
{
	const struct cycle *a = left, *b = right;
	return a->entry != b->entry ? COMPARE(a->entry, b->entry) : COMPARE(a->holder, b->holder);
}

static void find_cycles(struct ownership *ownership, const edge_vector *extra)
{
	vector_each(edge, extra)
		if (ownership_is_entry(ownership, edge->to))
			vector_push(&ownership->cycles, (struct cycle){edge->to, edge->from});
	vector_sort(&ownership->cycles, compare_cycles);
	size_t kept = 0;
	vector_each(cycle, &ownership->cycles)
		if (!kept || cycle->entry != ownership->cycles.items[kept - 1].entry)
			ownership->cycles.items[kept++] = *cycle;
	ownership->cycles.count = kept;
}

static void find_dominators(struct ownership *ownership, edge_vector *extra)
{
	struct skeleton skeleton = skeleton_build(ownership, extra);
	AUTO_FREE uint32_t *dominators = dominators_find(skeleton.count, &skeleton.successors);
	ownership->dominators = NEW_FULL_ARRAY(uint32_t, ownership->count);
	memcpy(ownership->dominators, ownership->holders, ownership->count * sizeof *ownership->dominators);
	for (uint32_t member = 1; member < skeleton.count; member++)
		ownership->dominators[skeleton.places[member]] = skeleton.places[dominators[member]];
	find_shared(ownership, &skeleton);
	adjacency_free(&skeleton.successors);
	free(skeleton.places);
}

static void sum_retained(struct ownership *ownership)
{
	uint64_t *retained = ownership->retained = NEW_ARRAY(uint64_t, ownership->count);
#pragma omp parallel for if (ownership->count > 100000)
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (ownership->count - place > LOOK_AHEAD && ownership_is_object(ownership, place + LOOK_AHEAD))
			__builtin_prefetch(&ownership->graph->objects->sizes[ownership->nodes[place + LOOK_AHEAD]]);
		retained[place] = ownership_size(ownership, place);
	}
	for (uint32_t place = ownership->count; --place;)
		retained[ownership->dominators[place]] += retained[place];
}

struct ownership *ownership_decide(const struct graph *graph, const uint64_t *ignored)
{
	struct ownership *ownership = NEW(struct ownership);
	*ownership = (struct ownership){graph, graph->node_count + 1};
	ownership->nodes = NEW_FULL_ARRAY(uint32_t, ownership->count);
	ownership->holders = NEW_FULL_ARRAY(uint32_t, ownership->count);
	edge_vector extra = {0};
	ownership_search(ownership, ignored, &extra);
	find_cycles(ownership, &extra);
	find_dominators(ownership, &extra);
	sum_retained(ownership);
	return ownership;
}

void ownership_destroy(struct ownership *ownership)
{
	if (!ownership)
		return;
	free(ownership->nodes);
	free(ownership->holders);
	free(ownership->dominators);
	free(ownership->retained);
	free(ownership->places);
	vector_free(&ownership->shared);
	vector_free(&ownership->cycles);
	free(ownership);
}
