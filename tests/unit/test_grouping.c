// The groups of untyped blocks, by size.
#include "links/grouping.h"
#include "unit.h"

enum { SPARE = 16, LARGEST = 1 << 16 };

static void spare_bytes_never_set_blocks_apart(void **state)
{
	for (uint64_t size = 0; size < LARGEST; size += 4) {
		assert_true(groups_differ_by_spare(group_of_size(size), group_of_size(size + SPARE)));
		assert_true(groups_differ_by_spare(group_of_size(size + SPARE), group_of_size(size)));
	}
}

static void twice_the_size_is_more_than_spare_bytes(void **state)
{
	for (uint64_t size = SPARE + 4; size < LARGEST; size += 4)
		assert_false(groups_differ_by_spare(group_of_size(size), group_of_size(2 * size)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(spare_bytes_never_set_blocks_apart),
	                                   cmocka_unit_test(twice_the_size_is_more_than_spare_bytes)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
