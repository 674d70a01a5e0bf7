// The verdicts on series whose nature is known.
#include "base/alloc.h"
#include "trend/shape.h"
#include "unit.h"

#include <math.h>

static const double SECONDS[] = {0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110};

#define VERDICT(...) series_judge((uint64_t[]){__VA_ARGS__}, SECONDS, LENGTH(((uint64_t[]){__VA_ARGS__})))
#define ASSERT_SHAPE(wanted, ...) assert_string_equal(series_shape_name(VERDICT(__VA_ARGS__).shape), wanted)

static void shapes(void **state)
{
	ASSERT_SHAPE("steady", 0, 10, 20, 30, 40, 50, 60, 70);
	ASSERT_SHAPE("steady", 1000000, 1000010, 1000020, 1000030); // small beside its size, but relentless
	ASSERT_SHAPE("steady", 100, 130, 125, 160, 190, 220, 250, 280);
	ASSERT_SHAPE("uneven", 16, 16, 32, 32, 32, 64, 64, 128);
	ASSERT_SHAPE("uneven", 0, 30, 60, 20, 50, 80, 40, 70, 100, 60, 90, 120);
	ASSERT_SHAPE("levelled", 0, 400, 800, 1000, 1000, 1000, 1000, 1000);
	ASSERT_SHAPE("levelled", 0, 200, 400, 600, 800, 1000, 1003, 1001);
	ASSERT_SHAPE("sawtooth", 0, 30, 60, 0, 30, 60, 0, 30);
	ASSERT_SHAPE("sawtooth", 0, 30, 60, 90, 0, 30, 60, 90);
	ASSERT_SHAPE("shrinking", 90, 70, 70, 10);
	ASSERT_SHAPE("flat", 100000, 100010, 99990, 100000);
	ASSERT_SHAPE("flat", 0, 0);
	ASSERT_SHAPE("flat", 5);
}

static void rates(void **state)
{
	assert_true(fabs(VERDICT(500, 700, 900, 1100).bytes_per_second - 20) < 1e-9);
	assert_true(fabs(VERDICT(900, 800).bytes_per_second + 10) < 1e-9);
	assert_int_equal(VERDICT(1, 2, 2, 1, 3).rises, 2);
	const double unusable[][2] = {{5, 5}, {9, 5}, {NAN, 5}};
	for (size_t i = 0; i < LENGTH(unusable); i++)
		assert_true(isnan(series_judge((uint64_t[]){1, 2}, unusable[i], 2).bytes_per_second));
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(shapes), cmocka_unit_test(rates)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
