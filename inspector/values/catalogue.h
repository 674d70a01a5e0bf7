// Which description a type has: one of the user's, or else the first that fits of those in libraries/.
#pragma once

#include "values/container.h"
#include "values/hints.h"

struct catalogue;

/** The text of all files in libraries/. */
extern const char *const built_in_descriptions;

/** Warns of the user's descriptions that do not fit their types. `hints` may be NULL, and must outlive the result.
 */
struct catalogue *catalogue_create(struct type_table *types, const struct hints *hints);
void catalogue_destroy(struct catalogue *catalogue);

/** NULL if the type has no description. */
const struct container *catalogue_find(struct catalogue *catalogue, struct type *type);

/** Warns of the user's descriptions of templates that no type has matched so far. */
void catalogue_report(const struct catalogue *catalogue);
