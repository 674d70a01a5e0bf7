// Counting and selecting pointers by their targets, against plain loops over a random graph.
#include "scan/referrers.h"
#include "unit.h"

enum { OBJECTS = 70000, MOST_POINTERS = 5, POPULAR = 300 }; // enough for several threads

static struct graph random_graph(uint64_t *seed)
{
	struct graph graph = {
		.object_count = OBJECTS, .node_count = OBJECTS, .first = NEW_ARRAY(uint32_t, OBJECTS + 1)};
	for (uint32_t node = 0; node < OBJECTS; node++) {
		for (uint64_t left = random_below(seed, MOST_POINTERS); left; left--)
			vector_push(&graph.pointers,
			            (struct pointer){.target = random_below(seed, random_below(seed, 25) ? OBJECTS
			                                                                                 : POPULAR),
			                             .link = random_below(seed, LINK_COUNT)});
		graph.first[node + 1] = graph.pointers.count;
	}
	return graph;
}

static void check_selection(const struct graph *graph, const uint64_t *targets, const uint64_t *selected)
{
	uint32_t holder = 0;
	for (uint32_t node = 0; node < OBJECTS; node++) {
		pointers_each(pointer, graph, node) {
			size_t index = pointer - graph->pointers.items;
			assert_int_equal(bitmap_get(selected, index),
			                 bitmap_get(targets, pointer->target) && pointer->link != LINK_STALE);
			if (bitmap_get(selected, index))
				assert_int_equal(holder = graph_holder_of(graph, index, holder), node);
		}
	}
}

static void referrers_agree_with_plain_loops(void **state)
{
	uint64_t seed = 0;
	struct graph graph = random_graph(&seed);
	referrers_mark(&graph);
	struct referrer_counts counts = referrers_count(&graph);
	AUTO_FREE uint32_t *all = NEW_ARRAY(uint32_t, OBJECTS);
	AUTO_FREE uint32_t *live = NEW_ARRAY(uint32_t, OBJECTS);
	vector_each(pointer, &graph.pointers) {
		all[pointer->target]++;
		live[pointer->target] += pointer->link != LINK_STALE;
	}
	for (uint32_t object = 0; object < OBJECTS; object++) {
		assert_int_equal(bitmap_get(graph.has_several_pointers, object), all[object] > 1);
		assert_int_equal(bitmap_get(counts.has_several, object), live[object] > 1);
		assert_int_equal(bitmap_get(counts.is_hub, object), live[object] >= HUB_POINTERS);
	}
	check_selection(&graph, graph.has_several_pointers, counts.has_rivals);
	AUTO_FREE uint64_t *to_hubs = referrers_select(&graph, counts.is_hub);
	check_selection(&graph, counts.is_hub, to_hubs);
	referrer_counts_free(&counts);
	free(graph.has_several_pointers);
	free(graph.first);
	vector_free(&graph.pointers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(referrers_agree_with_plain_loops)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
