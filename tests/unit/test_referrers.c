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

static void check_counts(const struct graph *graph, const struct referrer_counts *found)
{
	AUTO_FREE uint32_t *counts = NEW_ARRAY(uint32_t, OBJECTS);
	vector_each(pointer, &graph->pointers)
		counts[pointer->target] += pointer->link != LINK_STALE;
	for (uint32_t object = 0; object < OBJECTS; object++) {
		assert_int_equal(bitmap_get(found->has_several, object), counts[object] > 1);
		assert_int_equal(bitmap_get(found->is_hub, object), counts[object] >= HUB_POINTERS);
	}
}

static void check_selection(const struct graph *graph, const uint64_t *targets)
{
	uint32_t selected[SELECTED_AT_ONCE], holder = 0;
	struct range rest = {0, graph->pointers.count};
	size_t count = 0, next = 0;
	for (uint32_t node = 0; node < OBJECTS; node++) {
		pointers_each(pointer, graph, node) {
			if (!bitmap_get(targets, pointer->target))
				continue;
			if (next == count) {
				count = referrers_select(graph, targets, &rest, selected);
				next = 0;
			}
			assert_int_equal(selected[next], pointer - graph->pointers.items);
			holder = graph_holder_of(graph, selected[next++], holder);
			assert_int_equal(holder, node);
		}
	}
	assert_int_equal(count - next + referrers_select(graph, targets, &rest, selected), 0);
}

static void referrers_agree_with_plain_loops(void **state)
{
	uint64_t seed = 0;
	struct graph graph = random_graph(&seed);
	struct referrer_counts counts = referrers_count(&graph, LINK_BORROWED);
	check_counts(&graph, &counts);
	check_selection(&graph, counts.has_several);
	check_selection(&graph, counts.is_hub);
	free(counts.has_several);
	free(counts.is_hub);
	free(graph.first);
	vector_free(&graph.pointers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(referrers_agree_with_plain_loops)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
