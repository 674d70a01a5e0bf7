// The pointer that names a place is the one that the search took, however many pointers its holder has.
#include "ownership/ownership.h"
#include "unit.h"

enum { MAX_POINTERS = 60, HOLDER = MAX_POINTERS };

// The search takes the first firm pointer to each target, and then the first doubtful one to each that is left.
static void the_finder_gives_the_pointer_that_the_search_took(void **state)
{
	uint64_t seed = 0;
	for (uint32_t round = 0; round < 600; round++) {
		uint32_t count = 1 + round % MAX_POINTERS, first[HOLDER + 2] = {[HOLDER + 1] = count};
		struct pointer pointers[MAX_POINTERS];
		for (uint32_t i = 0; i < count; i++)
			pointers[i] = (struct pointer){.target = random_below(&seed, count),
			                               .slot = i,
			                               .link = random_below(&seed, 2) ? LINK_STALE : LINK_PLAIN};
		uint32_t nodes[MAX_POINTERS + 2] = {NO_NODE, HOLDER}, holders[MAX_POINTERS + 2] = {0};
		struct graph graph = {.first = first, .pointers = {.items = pointers, .count = count}};
		struct ownership ownership = {.graph = &graph, .count = 2, .nodes = nodes, .dominators = holders};
		struct pointer_finder finder = {.ownership = &ownership};
		uint64_t reached = 0;
		for (uint32_t i = 0; i < 2 * count; i++) {
			const struct pointer *taken = &pointers[i % count];
			if (link_is_weak(taken->link) != (i >= count) || !bitmap_claim(&reached, taken->target))
				continue;
			uint32_t place = ownership.count++;
			nodes[place] = taken->target;
			holders[place] = 1;
			if (random_below(&seed, 4))
				assert_ptr_equal(pointer_finder_get(&finder, place), taken);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_finder_gives_the_pointer_that_the_search_took)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
