// The search for owners against its definition, on random graphs whose pointers have random grades.
#include "ownership/ownership.h"
#include "unit.h"

enum { OBJECTS = 40, ROOTS = 4, NODES = OBJECTS + ROOTS, MOST_POINTERS = 3, SIZE = 16 };

struct sample {
	uint32_t first[NODES + 1];
	struct pointer pointers[NODES * MOST_POINTERS];
	struct root roots[ROOTS];
	uint64_t begins_in_module; // such objects are tried first as entries
	struct snapshot snapshot;
	struct heap_walker walker;
	struct heap heap, *heap_list[1];
	struct heaps heaps;
	struct graph graph;
};

static struct pointer random_pointer(uint64_t *seed, uint32_t slot)
{
	static const enum link_kind links[] = {LINK_OWNING, LINK_PLAIN,    LINK_PLAIN,
	                                       LINK_PLAIN,  LINK_BORROWED, LINK_STALE};
	struct pointer pointer = {.target = random_below(seed, OBJECTS), .slot = slot};
	pointer.link = links[random_below(seed, LENGTH(links))];
	pointer.yields = !random_below(seed, 4);
	return pointer;
}

static void make_sample(struct sample *sample, uint64_t *seed)
{
	uint32_t count = 0;
	for (uint32_t node = 0; node < NODES; node++) {
		sample->first[node] = count;
		for (uint32_t slot = max_u64(random_below(seed, MOST_POINTERS + 1), node >= OBJECTS); slot--;
		     count++)
			sample->pointers[count] = random_pointer(seed, count - sample->first[node]);
	}
	sample->first[NODES] = count;
	for (size_t i = 0; i < ROOTS; i++)
		sample->roots[i] = (struct root){.name = "variable"};
	sample->begins_in_module = random_below(seed, UINT64_C(1) << OBJECTS);
	sample->heap.walker = &sample->walker;
	sample->heap_list[0] = &sample->heap;
	sample->heaps =
		(struct heaps){.snapshot = &sample->snapshot, .list = {.items = sample->heap_list, .count = 1}};
	for (uint64_t i = 0; i < OBJECTS; i++)
		blocks_add(&sample->heaps.objects,
		           &(struct block){.start = i * SIZE, .end = (i + 1) * SIZE, .size = SIZE});
	sample->graph = (struct graph){.heaps = &sample->heaps,
	                               .objects = &sample->heaps.objects,
	                               .object_count = OBJECTS,
	                               .node_count = NODES,
	                               .roots = {.items = sample->roots, .count = ROOTS},
	                               .first = sample->first,
	                               .begins_in_module = &sample->begins_in_module,
	                               .pointers = {.items = sample->pointers, .count = count}};
}

/** The set of nodes that the roots reach through pointers of that grade or a better one. */
static uint64_t reached_through(const struct graph *graph, enum grade worst)
{
	uint64_t reached = low_bits(UINT64_MAX, ROOTS) << OBJECTS;
	for (uint64_t before = 0; before != reached;) {
		before = reached;
		for (uint32_t node = 0; node < NODES; node++)
			pointers_each(pointer, graph, node)
				if (reached >> node & 1 && pointer_grade(*pointer) <= worst)
					reached |= UINT64_C(1) << pointer->target;
	}
	return reached;
}

static enum grade worst_grade_to(const struct ownership *ownership, uint32_t place)
{
	enum grade worst = GRADE_BEST;
	for (uint32_t holder; (holder = ownership_holder(ownership, place)); place = holder)
		worst = max_u64(worst, pointer_grade(*ownership_pointer(ownership->graph, ownership->nodes[holder],
		                                                        ownership->nodes[place])));
	return worst;
}

static void check_sample(const struct graph *graph)
{
	uint64_t none_shared = 0, charged = 0;
	struct ownership *ownership = ownership_decide(graph, &none_shared, NULL);
	uint64_t reachable = reached_through(graph, GRADE_STALE);
	for (uint32_t place = 1; place < ownership->count; place++) {
		uint32_t node = ownership->nodes[place];
		assert_int_equal(place < ownership->garbage_start, reachable >> node & 1);
		charged += node >= OBJECTS ? ownership_retained(ownership, place) : 0;
		enum grade worst = worst_grade_to(ownership, place);
		if (place < ownership->garbage_start && worst > GRADE_BEST)
			assert_false(reached_through(graph, worst - 1) >> node & 1);
	}
	assert_int_equal(charged, SIZE * (__builtin_popcountll(reachable) - ROOTS));
	ownership_destroy(ownership);
}

static void each_reachable_object_has_one_root_and_the_best_way_there(void **state)
{
	uint64_t seed = 0;
	for (int round = 0; round < 500; round++) {
		struct sample sample = {0};
		make_sample(&sample, &seed);
		check_sample(&sample.graph);
		blocks_free(&sample.heaps.objects);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_reachable_object_has_one_root_and_the_best_way_there)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
