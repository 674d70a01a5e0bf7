#include "base/bitmap.h"
#include "base/journal.h"
#include "base/numbers.h"
#include "base/packed.h"
#include "base/ranges.h"
#include "base/text.h"
#include "unit.h"

static void vector_keeps_items_as_it_grows(void **state)
{
	u64_vector vector = {0};
	vector_each(item, &vector)
		fail();
	vector_push(&vector, 0);
	for (int i = 1; i < 1000; i++)
		vector_push(&vector, *vector_last(&vector) + 3); // read before the items move
	for (uint64_t i = 1000; i--;)
		assert_int_equal(vector_pop(&vector), 3 * i);
	vector_free(&vector);
}

static void packed_numbers_survive_widening(void **state)
{
	enum { COUNT = 500 };
	uint64_t seed = 0;
	uint32_t expected[COUNT] = {0};
	AUTO(packed_free) struct packed packed = packed_new(COUNT, 0);
	for (unsigned bits = 1; bits <= 32; bits++) {
		uint32_t number = low_bits(UINT64_MAX, bits), at = random_below(&seed, COUNT - 3);
		packed_expect(&packed, number);
		assert_int_equal(1 << packed.shift, bits <= 8 ? 1 : bits <= 16 ? 2 : 4);
		packed_fill(&packed, at, 2, number);
		packed_move(&packed, at + 2, at + 1, 1);
		expected[at] = expected[at + 1] = expected[at + 2] = number;
		for (size_t i = 0; i < COUNT; i++)
			assert_int_equal(packed_get(&packed, i), expected[i]);
		assert_int_equal(packed_find(&packed, 0, number), at);
		assert_int_equal(packed_find(&packed, at + 3, number), COUNT);
	}
}

static void map_agrees_with_an_array(void **state)
{
	enum { KEYS = 3000 };
	uint64_t seed = 0, expected[KEYS] = {0};
	struct map map = {0};
	size_t distinct = 0;
	for (uint64_t value = 1; value < 5000; value++) {
		uint64_t key = random_below(&seed, KEYS);
		assert_int_equal(map_get(&map, key << 40), expected[key]);
		distinct += !expected[key];
		expected[key] = value;
		map_put(&map, key << 40, value);
	}
	assert_int_equal(map.count, distinct);
	for (uint64_t key = 0; key < KEYS; key++)
		assert_int_equal(map_get(&map, key << 40), expected[key]);
	map_free(&map);
}

static void bitmap_bits_are_independent(void **state)
{
	AUTO_FREE uint64_t *bitmap = bitmap_new(129);
	assert_true(bitmap_claim(bitmap, 63));
	assert_false(bitmap_claim(bitmap, 63));
	bitmap_set(bitmap, 64);
	bitmap_set(bitmap, 128);
	bitmap_clear(bitmap, 64);
	for (size_t bit = 0; bit < 129; bit++)
		assert_int_equal(bitmap_get(bitmap, bit), bit == 63 || bit == 128);
}

static void pool_interns_equal_strings_once(void **state)
{
	struct pool pool = {0};
	const char *first = pool_intern(&pool, "name 7");
	for (int i = 0; i < 20000; i++) {
		AUTO_FREE char *name = string_format("name %d", i);
		assert_string_equal(pool_intern(&pool, name), name);
	}
	assert_ptr_equal(pool_intern_part(&pool, "name 77", 6), first);
	const char *large = pool_allocate(&pool, 1 << 22);
	assert_int_equal(large[(1 << 22) - 1], 0);
	assert_int_equal((uintptr_t)pool_allocate(&pool, 8) % 8, 0);
	pool_free(&pool);
}

enum { SPACE = 200 };

static void check_ranges(const range_vector *ranges, const bool *is_covered, struct range query)
{
	uint64_t covered = 0, in_gaps = 0;
	for (uint64_t at = query.start; at < query.end; at++) {
		covered += is_covered[at];
		assert_int_equal(ranges_find(ranges, at) != NULL, is_covered[at]);
	}
	assert_int_equal(ranges_overlap(ranges, query.start, query.end), covered);
	for (struct range rest = query, gap; ranges_next_gap(ranges, &rest, &gap);)
		for (uint64_t at = gap.start; at < gap.end; at++, in_gaps++)
			assert_false(is_covered[at]);
	assert_int_equal(covered + in_gaps, query.end - query.start);
}

static void merged_ranges_agree_with_a_table_of_bytes(void **state)
{
	uint64_t seed = 0;
	for (int round = 0; round < 500; round++) {
		range_vector ranges = {0};
		bool is_covered[SPACE] = {0};
		for (int i = 0; i < round % 20; i++) {
			uint64_t start = random_below(&seed, SPACE - 20), length = random_below(&seed, 20);
			vector_push(&ranges, (struct range){start, start + length});
			memset(is_covered + start, true, length);
		}
		ranges_merge(&ranges);
		for (size_t i = 1; i < ranges.count; i++)
			assert_true(ranges.items[i - 1].end < ranges.items[i].start);
		uint64_t start = random_below(&seed, SPACE);
		check_ranges(&ranges, is_covered,
		             (struct range){start, start + random_below(&seed, SPACE - start)});
		vector_free(&ranges);
	}
}

static void overlapping_ranges_yield_to_the_first_and_longest(void **state)
{
	struct range items[] = {{30, 40}, {10, 15}, {10, 20}, {19, 30}, {25, 25}, {20, 22}};
	const struct range expected[] = {{10, 20}, {20, 22}, {30, 40}};
	range_vector ranges = {.items = items, .count = LENGTH(items)};
	ranges_make_disjoint(&ranges);
	assert_int_equal(ranges.count, LENGTH(expected));
	assert_memory_equal(items, expected, sizeof expected);
}

static void numbers_read_as_people_write_them(void **state)
{
	assert_string_equal(human_size(0).text, "0 B");
	assert_string_equal(human_size(1023).text, "1023 B");
	assert_string_equal(human_size(1536).text, "1.5 KiB");
	assert_string_equal(human_size(1024 * 1024 - 1).text, "1.0 MiB");
	assert_string_equal(human_size(UINT64_MAX).text, "16.0 EiB");
	assert_string_equal(human_count(999).text, "999");
	assert_string_equal(human_count(34256).text, "34,256");
	assert_string_equal(human_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
	assert_int_equal(percent_of(0, 0), 0);
	assert_int_equal(percent_of(2, 3), 67);
	assert_int_equal(percent_of(9999, 10000), 99);
	assert_int_equal(percent_of(5, 5), 100);
}

static void narrow_numbers_keep_their_sign(void **state)
{
	assert_int_equal(load_number("\x01\x02\x03\x04", 3), 0x030201);
	assert_int_equal(sign_extend(0x1f, 5), -1);
	assert_int_equal(sign_extend(0x0f, 5), 15);
	assert_int_equal(low_bits(UINT64_MAX, 64), UINT64_MAX);
	assert_int_equal(low_bits(UINT64_MAX, 3), 7);
}

static void only_well_formed_utf8_decodes(void **state)
{
	static const char *const bad[] = {"\x80",      "\xc0\xaf",     "\xe2\x82",
	                                  "\xe2(\xac", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
	uint32_t code;
	assert_int_equal(utf8_decode("\xe2\x82\xac", 3, &code), 3);
	assert_int_equal(code, 0x20ac);
	assert_int_equal(utf8_decode("\xf4\x8f\xbf\xbf", 4, &code), 4);
	assert_int_equal(code, 0x10ffff);
	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_int_equal(utf8_decode(bad[i], strlen(bad[i]), &code), 0);
}

static jmp_buf after_failure;

static void leave_allocation(void)
{
	longjmp(after_failure, 1);
}

static void a_failed_allocation_goes_to_the_handler(void **state)
{
	set_out_of_memory_handler(leave_allocation);
	if (!setjmp(after_failure)) {
		free(allocate(SIZE_MAX, 2));
		fail();
	}
	set_out_of_memory_handler(NULL);
}

static void bisection_agrees_with_a_linear_search(void **state)
{
	for (size_t end = 0; end < 20; end++)
		for (size_t start = 0; start <= end; start++)
			for (size_t wanted = 0; wanted < 22; wanted++)
				assert_int_equal(first_where(i, start, end, i >= wanted),
				                 max_u64(start, min_u64(wanted, end)));
}

static void code_points_decode_as_they_were_added(void **state)
{
	static const uint32_t codes[] = {'a', 0x7f, 0x80, 0x7ff, 0x800, 0xffff, 0x10000, 0x10ffff};
	for (size_t i = 0; i < LENGTH(codes); i++) {
		AUTO_TEXT text = {0};
		text_add_code_point(&text, codes[i]);
		uint32_t decoded;
		assert_int_equal(utf8_decode(text.items, text.count, &decoded), text.count);
		assert_int_equal(decoded, codes[i]);
	}
}

static void text_is_cut_between_characters(void **state)
{
	static const size_t lengths[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 11, 12, 12};
	for (size_t limit = 0; limit < LENGTH(lengths); limit++) {
		AUTO_TEXT text = {0};
		text_add(&text, "a\u00e9\u20ac\U0001f600z\x80"); // the last byte is part of no character
		assert_int_equal(text_cut(&text, limit), limit < 12);
		assert_int_equal(text.count, lengths[limit]);
	}
}

static void journal_gives_a_warning_once(void **state)
{
	struct journal journal = {0};
	for (int i = 0; i < 6; i++)
		journal_warn(&journal, "library %d is missing", i % 2);
	assert_int_equal(journal.warnings.count, 2);
	assert_string_equal(journal.warnings.items[1], "library 1 is missing");
	journal_free(&journal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vector_keeps_items_as_it_grows),
		cmocka_unit_test(packed_numbers_survive_widening),
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(bitmap_bits_are_independent),
		cmocka_unit_test(pool_interns_equal_strings_once),
		cmocka_unit_test(merged_ranges_agree_with_a_table_of_bytes),
		cmocka_unit_test(overlapping_ranges_yield_to_the_first_and_longest),
		cmocka_unit_test(numbers_read_as_people_write_them),
		cmocka_unit_test(narrow_numbers_keep_their_sign),
		cmocka_unit_test(only_well_formed_utf8_decodes),
		cmocka_unit_test(a_failed_allocation_goes_to_the_handler),
		cmocka_unit_test(bisection_agrees_with_a_linear_search),
		cmocka_unit_test(code_points_decode_as_they_were_added),
		cmocka_unit_test(text_is_cut_between_characters),
		cmocka_unit_test(journal_gives_a_warning_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
