// The heaps that heapinspect knows, and those that the user adds.
#pragma once

#include "heap/walker.h"

/** Ends with NULL. */
extern const struct heap_walker *const built_in_walkers[];

/** The built-in walkers and the plug-ins. Zeroed, it has neither. */
struct walker_list {
	VECTOR(const struct heap_walker *) walkers; // in the order for heaps_walk(), and ended by NULL
	VECTOR(struct plugin *) plugins;
};

/** Whatever the result, end the list with walker_list_free(), after all heaps that it has walked. */
struct error *walker_list_load(struct walker_list *list, const name_vector *plugin_paths);
void walker_list_free(struct walker_list *list);
