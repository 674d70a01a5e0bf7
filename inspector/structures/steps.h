// The steps of which paths are made, and the one place that spells a path.
#pragma once

#include "base/text.h"
#include "links/grouping.h"

/**
 * The step from a holder along a pointer: ".queue", "[]", "[+16]" or "". Equal steps are equal pointers. For a word
 * that leads to no object, give a pointer that has only its slot.
 */
const char *step_name(const struct object_groups *grouping, uint32_t holder, const struct pointer *pointer);

/** Whether the step says nothing but where the pointer lies in its holder. */
static inline bool step_is_offset(const char *step)
{
	return starts_with(step, "[+");
}

/** A path under construction. Begin with {.root = name}. */
struct path {
	const char *root;
	name_vector steps;
	size_t named_steps; // those before the last run of offsets
	bool is_in_array;   // whether the next step starts from an element
};

void path_add_step(struct path *path, const char *step);

/** Names the object at which the path has arrived, in place of the offsets that led there. */
void path_name_object(struct path *path, struct pool *pool, const char *word);

/** As in "relay.peers[].queue" or "db > Table[+8]". A long path has ... for its middle. Frees the steps. */
const char *path_finish(struct path *path, struct pool *pool);
