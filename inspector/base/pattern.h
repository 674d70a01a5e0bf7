// What --type, --root and their like match. An argument equal to a name matches only that name. Any other is an
// unanchored POSIX extended expression.
#pragma once

#include "base/error.h"
#include "base/vector.h"

/** Sets *ret to a bitmap of the names that match, which the caller frees. `option` is for the error. */
struct error *pattern_match(const char *option, const char *pattern, const name_vector *names, uint64_t **ret);

/** The same for things that go by a second name too, which may be NULL. Both vectors have the same length. */
struct error *pattern_match_either(const char *option, const char *pattern, const name_vector *names,
                                   const name_vector *second_names, uint64_t **ret);
