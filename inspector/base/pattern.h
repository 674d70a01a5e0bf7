// What --type, --root and their like match. An argument equal to a name matches only that name. Any other is an
// unanchored POSIX extended expression.
#pragma once

#include "base/error.h"
#include "base/vector.h"

/**
 * Sets *ret to a bitmap of the things that match by either of their names, which the caller frees. A second name
 * may be NULL, and both vectors have the same length. `option` is for the error.
 */
struct error *pattern_match_either(const char *option, const char *pattern, const name_vector *names,
                                   const name_vector *second_names, uint64_t **ret);
