#include "debuginfo/type_names.h"
#include "unit.h"

static void assert_normal(const char *given, enum language language, const char *expected)
{
	struct pool pool = {0};
	assert_string_equal(name_normalise(&pool, given, language), expected);
	assert_string_equal(name_normalise(&pool, expected, language), expected);
	pool_free(&pool);
}

static void compilers_spellings_become_one(void **state)
{
	static const char *const cases[][2] = {
		{"long unsigned int", "unsigned long"},
		{"long long int", "long long"},
		{"Box<X const*>", "Box<const X *>"},
		{"Box<char* const>", "Box<char *const>"},
		{"Box<Box<short int> >", "Box<Box<short>>"},
		{"std::array<int, 4ul>", "std::array<int, 4>"},
		{"std::function<void(int, char const*)>", "std::function<void (int, const char *)>"},
		{"{anonymous}::Cache", "(anonymous namespace)::Cache"},
		{"main()::Local", "main()::Local"},
		{"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"},
		{"std::__1::vector<int, std::__1::allocator<int> >", "std::vector<int>"},
		{"std::map<long int, X, std::less<long int>, std::allocator<std::pair<long int const, X> > >",
	         "std::map<long, X>"},
		{"std::unique_ptr<X, std::default_delete<X> >", "std::unique_ptr<X>"},
	};
	for (size_t i = 0; i < LENGTH(cases); i++)
		assert_normal(cases[i][0], LANGUAGE_CXX, cases[i][1]);
	assert_normal("alloc::vec::Vec<&str, alloc::alloc::Global>", LANGUAGE_RUST, "alloc::vec::Vec<&str>");
}

static void what_the_programmer_chose_stays(void **state)
{
	static const char *const names[] = {
		"std::set<int, std::greater<int>>",
		"std::set<int, std::less<void>>",
		"std::vector<int, Arena<int>>",
		"app::Table<int, std::less<int>>",
		"my__cxx11::constant",
		"std::set<int, std::less<int>, Arena<int>>",
	};
	for (size_t i = 0; i < LENGTH(names); i++)
		assert_normal(names[i], LANGUAGE_CXX, names[i]);
	assert_normal("Box<dyn Fn(u8) -> u8, Bump>", LANGUAGE_RUST, "Box<dyn Fn(u8) -> u8, Bump>");
}

static void names_come_apart_at_their_own_level(void **state)
{
	const char *name = "a::Outer<b::X>::Inner<std::pair<int, c::Y>, long>";
	size_t length;
	assert_ptr_equal(name_stem(name, &length), strstr(name, "Inner"));
	assert_int_equal(length, strlen("Inner"));
	AUTO_TEXT arguments = {0};
	assert_true(name_argument(name, 1, &arguments));
	assert_true(name_argument(name, 0, &arguments));
	assert_false(name_argument(name, 2, &arguments));
	assert_string_equal(text_string(&arguments), "longstd::pair<int, c::Y>");
}

static void long_names_lose_their_arguments(void **state)
{
	static const char *const cases[][2] = {
		{"Table<int>::add", "Table<int>::add"},
		{"core::result::Result<app::Args, Box<dyn Error>>::and_then<fn(app::Args) -> (), u8>",
	         "core::result::Result<...>::and_then<...>"},
		{"a_very_long_name_of_a_namespace::and_one_of_a_class_within_it::operator<",
	         "a_very_long_name_of_a_namespace::and_one_of_a_class_within_it::operator<"}};
	struct pool pool = {0};
	for (size_t i = 0; i < LENGTH(cases); i++)
		assert_string_equal(name_abridge(&pool, cases[i][0]), cases[i][1]);
	pool_free(&pool);
}

// Names come from the target's files, so any text must be safe. The sanitizers see to the bounds.
static void damaged_names_keep_their_words(void **state)
{
	static const char *const pieces[] = {"<",  ">", "(",     ")",  ",", " ",
	                                     "::", "*", "const", "->", "[", "operator"};
	uint64_t seed = 0;
	struct pool pool = {0};
	for (int round = 0; round < 5000; round++) {
		AUTO_TEXT name = {0};
		text_add(&name, "Name");
		for (uint64_t left = random_below(&seed, 30); left; left--)
			text_add(&name, pieces[random_below(&seed, LENGTH(pieces))]);
		AUTO_FREE char *exact = string_copy(text_string(&name));
		assert_non_null(
			strstr(name_normalise(&pool, exact, round % 2 ? LANGUAGE_CXX : LANGUAGE_RUST), "Name"));
	}
	pool_free(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(compilers_spellings_become_one),
		cmocka_unit_test(what_the_programmer_chose_stays),
		cmocka_unit_test(names_come_apart_at_their_own_level),
		cmocka_unit_test(long_names_lose_their_arguments),
		cmocka_unit_test(damaged_names_keep_their_words),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
