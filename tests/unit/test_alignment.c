// The alignment that we read from this program's DWARF, against the compiler's own.
#include "child.h"

#include <stdalign.h>

typedef long wide_long __attribute__((aligned(32)));
typedef float lanes __attribute__((vector_size(16)));

static volatile struct {
	struct plain {
		char a;
		int b[3];
	} plain;
	struct __attribute__((aligned(64))) whole {
		long a;
	} whole;
	struct by_member {
		char a;
		alignas(32) char b[4];
	} by_member;
	struct by_typedef {
		wide_long a;
	} by_typedef;
	struct nested {
		char a;
		struct whole b[2];
	} nested;
	struct with_vector {
		lanes a;
	} with_vector;
	struct with_complex {
		_Complex float a;
	} with_complex;
	struct __attribute__((packed)) packed {
		char a;
		long b;
		char c[7];
	} packed;
	struct pointing {
		wide_long *a, *b, *c, *d;
	} pointing;
} samples;

#define CHECK(type) assert_int_equal(type_alignof(types, types_find(types, #type)), alignof(type))

static void alignments_are_the_compilers(void **state)
{
	samples.plain.a = 1;
	struct child child;
	child_inspect(&child, child_wait);
	struct type_table *types = &child.program->types;
	CHECK(struct plain);
	CHECK(struct whole);
	CHECK(struct by_member);
	CHECK(struct by_typedef);
	CHECK(struct nested);
	CHECK(struct with_vector);
	CHECK(struct with_complex);
	CHECK(struct packed);
	CHECK(struct pointing);
	child_free(&child);
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(alignments_are_the_compilers)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
