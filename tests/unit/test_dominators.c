// Semi-NCA, the skeleton and the shortcuts against the definition: a node dominates all that cannot be reached
// without it.
#include "base/bitmap.h"
#include "ownership/skeleton.h"
#include "unit.h"

enum { MAX_NODES = 60 };

static uint32_t *find(uint32_t count, edge_vector *edges)
{
	struct adjacency successors = adjacency_of_successors(count, edges);
	uint32_t *dominators = dominators_find(count, &successors);
	adjacency_free(&successors);
	return dominators;
}

static uint64_t reached_without(const edge_vector *edges, uint32_t absent)
{
	uint64_t reached = absent != 0;
	for (uint64_t before = 0; before != reached;) {
		before = reached;
		vector_each(edge, edges)
			if (reached >> edge->from & 1 && edge->to != absent)
				reached |= UINT64_C(1) << edge->to;
	}
	return reached;
}

// Of a node's dominators, the immediate one is that which dominates the fewest.
static void find_naively(uint32_t count, const edge_vector *edges, uint32_t *ret)
{
	int most_reached[MAX_NODES] = {0};
	for (uint32_t candidate = 1; candidate < count; candidate++) {
		uint64_t reached = reached_without(edges, candidate);
		for (uint32_t node = 1; node < count; node++) {
			if (node == candidate || reached >> node & 1 ||
			    __builtin_popcountll(reached) < most_reached[node])
				continue;
			most_reached[node] = __builtin_popcountll(reached);
			ret[node] = candidate;
		}
	}
}

// A tree, so that all is reached, and then any edges: loops and repeats too. A small reach makes it deep.
static edge_vector random_graph(uint64_t *seed, uint32_t count)
{
	edge_vector edges = {0};
	uint32_t reach = 1 + random_below(seed, random_below(seed, 2) ? 3 : count);
	for (uint32_t node = 1; node < count; node++)
		vector_push(&edges,
		            (struct edge){node - 1 - random_below(seed, node < reach ? node : reach), node});
	for (uint32_t left = random_below(seed, 1 + random_below(seed, 3 * (uint64_t)count)); left; left--) {
		uint32_t from = random_below(seed, count), to = random_below(seed, count);
		vector_push(&edges, (struct edge){from, to});
	}
	for (size_t i = edges.count; i > 1; i--) {
		struct edge *other = &edges.items[random_below(seed, i)], held = *other;
		*other = edges.items[i - 1];
		edges.items[i - 1] = held;
	}
	return edges;
}

static void random_graphs_agree_with_the_definition(void **state)
{
	uint64_t seed = 0;
	for (uint32_t round = 0; round < 3000; round++) {
		uint32_t count = 1 + round % MAX_NODES, expected[MAX_NODES] = {0};
		edge_vector edges = random_graph(&seed, count);
		find_naively(count, &edges, expected);
		AUTO_FREE uint32_t *found = find(count, &edges);
		assert_memory_equal(found, expected, count * sizeof *found);
		vector_free(&edges);
	}
}

// The tree is the first edge to each node from an earlier one. Spreading the places out tries the bitmaps' words.
static void the_skeleton_leaves_out_nothing_that_matters(void **state)
{
	uint64_t seed = 0;
	for (uint32_t round = 0; round < 3000; round++) {
		uint32_t count = 1 + round % MAX_NODES, spread = 1 + round % 7, expected[MAX_NODES] = {0};
		edge_vector edges = random_graph(&seed, count), extra = {0};
		find_naively(count, &edges, expected);
		AUTO_FREE uint32_t *holders = NEW_ARRAY(uint32_t, (size_t)count * spread);
		uint64_t is_held = 0;
		vector_each(edge, &edges) {
			if (edge->from < edge->to && bitmap_claim(&is_held, edge->to))
				holders[(size_t)edge->to * spread] = edge->from * spread;
			else
				vector_push(&extra, (struct edge){edge->from * spread, edge->to * spread});
		}
		struct skeleton skeleton =
			skeleton_build(&(struct ownership){.count = count * spread, .dominators = holders}, &extra);
		AUTO_FREE uint32_t *dominators = skeleton_dominators(&skeleton);
		bitmap_each(member, skeleton.is_joined, skeleton.count)
			holders[skeleton.places[member]] = skeleton.places[dominators[member]];
		for (uint32_t node = 0; node < count; node++)
			assert_int_equal(holders[(size_t)node * spread], expected[node] * spread);
		skeleton_free(&skeleton);
		vector_free(&edges);
	}
}

// Deep enough to overflow the stack of anything recursive.
static void a_long_list_held_at_both_ends_belongs_to_its_header(void **state)
{
	enum { COUNT = 500000, HEADER = 1 };
	edge_vector edges = {0};
	for (uint32_t node = 1; node < COUNT; node++) {
		vector_push(&edges, (struct edge){node - 1, node});
		vector_push(&edges, (struct edge){node, node - 1});
	}
	vector_push(&edges, (struct edge){HEADER, COUNT - 1});
	AUTO_FREE uint32_t *found = find(COUNT, &edges);
	for (uint32_t node = HEADER + 1; node < COUNT; node++)
		assert_int_equal(found[node], HEADER);
	vector_free(&edges);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_graphs_agree_with_the_definition),
		cmocka_unit_test(the_skeleton_leaves_out_nothing_that_matters),
		cmocka_unit_test(a_long_list_held_at_both_ends_belongs_to_its_header),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
