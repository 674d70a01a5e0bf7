#include "base/pattern.h"

#include "base/bitmap.h"
#include "base/text.h"

#include <regex.h>

static struct error *pattern_match(const char *option, const char *pattern, const name_vector *names,
                                   uint64_t **ret)
{
	uint64_t *matches = bitmap_new(names->count);
	bool is_name = false;
	for (size_t i = 0; i < names->count; i++) {
		if (equal(names->items[i], pattern)) {
			bitmap_set(matches, i);
			is_name = true;
		}
	}
	regex_t expression;
	int failure = is_name ? 0 : regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
	if (failure) {
		char reason[128];
		regerror(failure, &expression, reason, sizeof reason);
		free(matches);
		return error_new(
			"%s '%s' is neither a name here nor a regular expression (%s); copy a name exactly, "
			"or put \\ before each of []()*+?",
			option, pattern, reason);
	}
	for (size_t i = 0; !is_name && i < names->count; i++)
		if (regexec(&expression, names->items[i], 0, NULL, 0) == 0)
			bitmap_set(matches, i);
	if (!is_name)
		regfree(&expression);
	*ret = matches;
	return NULL;
}

struct error *pattern_match_either(const char *option, const char *pattern, const name_vector *names,
                                   const name_vector *second_names, uint64_t **ret)
{
	name_vector both = {0};
	for (size_t i = 0; i < names->count; i++) {
		vector_push(&both, names->items[i]);
		vector_push(&both, second_names->items[i] ? second_names->items[i] : names->items[i]);
	}
	AUTO_FREE uint64_t *matches = NULL;
	struct error *error = pattern_match(option, pattern, &both, &matches);
	vector_free(&both);
	if (error)
		return error;
	*ret = bitmap_new(names->count);
	bitmap_each(match, matches, 2 * names->count)
		bitmap_set(*ret, match / 2);
	return NULL;
}
