// Walkers that users build as shared objects, against client/heapinspect_walker.h.
#pragma once

#include "client/heapinspect_walker.h"
#include "heap/walker.h"

struct plugin {
	struct heap_walker walker; // first, so that a heap's walker leads back here
	const struct heapinspect_walker *definition;
	void *library;
};

/** The built-in walkers and the plug-ins. Zeroed, it has neither. */
struct walker_list {
	VECTOR(const struct heap_walker *) walkers; // in the order for heaps_walk(), and ended by NULL
	VECTOR(struct plugin *) plugins;
};

/** Whatever the result, end the list with walker_list_free(), after all heaps that it has walked. */
struct error *walker_list_load(struct walker_list *list, const name_vector *plugin_paths);
void walker_list_free(struct walker_list *list);

/** Our kind of walker, for a plug-in with that definition. */
struct heap_walker plugin_adapt(const struct heapinspect_walker *definition);
