// The totals of classes against their definition, on random dominator trees.
#include "analysis/classes.h"
#include "base/bitmap.h"
#include "unit.h"

struct made_tree {
	struct graph graph;
	struct ownership ownership;
	struct classes classes;
	uint64_t *sizes, *retained; // by place
};

// Every place but the origin is an object.
static void tree_make(struct made_tree *tree, uint64_t *seed, uint32_t count, uint32_t class_count)
{
	struct ownership *ownership = &tree->ownership;
	struct classes *classes = &tree->classes;
	tree->graph = (struct graph){.object_count = count};
	*ownership = (struct ownership){.graph = &tree->graph,
	                                .count = count,
	                                .nodes = NEW_ARRAY(uint32_t, count),
	                                .dominators = NEW_ARRAY(uint32_t, count),
	                                .retained = sizes_new(count)};
	*classes = (struct classes){.ownership = ownership,
	                            .list.count = class_count + 1,
	                            .of_place = packed_new(count, class_mark(class_count, EVIDENCE_NONE))};
	tree->sizes = NEW_ARRAY(uint64_t, count);
	tree->retained = NEW_ARRAY(uint64_t, count);
	for (uint32_t place = count; --place;) {
		ownership->dominators[place] = random_below(seed, place);
		uint32_t class = ROOT_CLASS + 1 + random_below(seed, class_count);
		packed_set(&classes->of_place, place, class_mark(class, class % EVIDENCE_COUNT));
		tree->sizes[place] = 1 + random_below(seed, count % 2 ? UINT64_C(1) << 33 : 1000);
		tree->retained[place] += tree->sizes[place];
		tree->retained[ownership->dominators[place]] += tree->retained[place];
		sizes_raise(&ownership->retained, place, tree->retained[place]);
	}
}

static void tree_free(struct made_tree *tree)
{
	free(tree->ownership.nodes);
	free(tree->ownership.dominators);
	sizes_free(&tree->ownership.retained);
	free(tree->retained);
	packed_free(&tree->classes.of_place);
	free(tree->sizes);
}

static bool is_topmost(const struct made_tree *tree, const uint64_t *selected, uint32_t place)
{
	const uint32_t *dominators = tree->ownership.dominators;
	for (uint32_t above = dominators[place]; above; above = dominators[above])
		if (class_id_at(&tree->classes, above) == class_id_at(&tree->classes, place) &&
		    (!selected || bitmap_get(selected, above)))
			return false;
	return true;
}

static void check_totals(const struct made_tree *tree, const uint64_t *selected)
{
	const uint64_t *retained = tree->retained;
	AUTO_FREE struct class_total *expected = NEW_ARRAY(struct class_total, tree->classes.list.count);
	for (uint32_t place = 1; place < tree->ownership.count; place++) {
		if (selected && !bitmap_get(selected, place))
			continue;
		struct class_total *total = &expected[class_id_at(&tree->classes, place)];
		total->count++;
		total->shallow += tree->sizes[place];
		total->evidence = class_id_at(&tree->classes, place) % EVIDENCE_COUNT;
		total->retained += is_topmost(tree, selected, place) ? retained[place] : 0;
		if (!total->largest || retained[place] > retained[total->largest])
			total->largest = place;
	}
	AUTO_FREE struct class_total *found = classes_totals(&tree->classes, selected);
	assert_memory_equal(found, expected, tree->classes.list.count * sizeof *found);
}

static void check_random_tree(uint64_t *seed, uint32_t count, uint32_t class_count)
{
	AUTO(tree_free) struct made_tree tree;
	tree_make(&tree, seed, count, class_count);
	AUTO_FREE uint64_t *selected = bitmap_new(count);
	for (uint32_t place = 1; place < count; place++)
		if (random_below(seed, 4))
			bitmap_set(selected, place);
	check_totals(&tree, NULL);
	check_totals(&tree, selected);
}

static void a_member_under_another_is_not_retained_twice(void **state)
{
	uint64_t seed = 0;
	for (uint32_t round = 0; round < 500; round++)
		check_random_tree(&seed, 1 + round, 1 + round % 9);
}

// With so many classes nearly every place has a set of its own, which makes over twice the 65,535.
static void sets_of_classes_may_outnumber_sixteen_bits(void **state)
{
	uint64_t seed = 0;
	check_random_tree(&seed, 200000, 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_member_under_another_is_not_retained_twice),
		cmocka_unit_test(sets_of_classes_may_outnumber_sixteen_bits),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
