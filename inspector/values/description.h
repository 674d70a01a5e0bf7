// Applying the text of a description to a type. docs/containers.md gives the language.
#pragma once

#include "values/container.h"

struct description {
	const char *heading; // the one that the type has matched, such as "std::map<K, V, ...>"
	const char *body;
	bool is_container;
};

/** The containers of types, and where they live. */
struct container_set {
	struct type_table *types;
	struct map by_type; // by id
	VECTOR(struct container *) all;
	struct pool pool;
};

/**
 * Enters the type's container in the set, with those of the structs that the description declares. A type of which
 * only the name is known gets the members that it declares. The result is NULL, or says why it does not fit.
 */
const char *description_apply(const struct description *description, struct type *type, struct container_set *set);

/** NULL, or what is wrong with the body whatever the type. The caller frees it. */
char *description_check(const char *body);

/** Enters a Rust enum in the set, as the choice that it is. */
void description_apply_variants(struct type *type, struct container_set *set);

void container_set_free(struct container_set *set);
