// What a finding may quote of a text that many objects share.
#include "descriptions/descriptions.h"
#include "unit.h"

static void a_quote_is_short_and_telling(void **state)
{
	static const struct {
		const char *text, *quote;
	} cases[] = {
		{"token=hunter-two", "token=*"},
		{"id:*", "id:*"},
		{"Iu7*", NULL},
		{"/var/lib/metrics/2031/switchport-*.rrd", "*/switchport-*.rrd"},
		{"/etc/hosts.conf", "/etc/hosts.conf"},
		{"/catalogue/items/7/reviews", "/catalogue/items/*"},
		{"/login?key=7/secret.txt", "/login?key=*"},
	};
	AUTO(pool_free) struct pool pool = {0};
	for (size_t i = 0; i < LENGTH(cases); i++)
		assert_string_equal(text_quote(&pool, cases[i].text) ?: "none", cases[i].quote ?: "none");
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(a_quote_is_short_and_telling)};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
