// A runtime's roots, one for each name: a variable of a function is one root, however many calls are under way.
#pragma once

#include "heap/notes.h"

/** The number of the root with that name and thread, which is added if `known` does not have it yet. */
static inline uint32_t named_root(struct notes *notes, struct map *known, struct root root)
{
	uint64_t key = hash_pair(hash_string(root.name), root.thread);
	if (!map_get(known, key))
		map_put(known, key, notes_add_root(notes, root) + UINT64_C(1));
	return map_get(known, key) - 1;
}
