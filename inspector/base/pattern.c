#include "base/pattern.h"

#include "base/bitmap.h"
#include "base/text.h"

#include <regex.h>

struct error *pattern_match(const char *option, const char *pattern, const name_vector *names, uint64_t **ret)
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
