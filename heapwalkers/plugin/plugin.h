// Walkers that users build as shared objects, against client/heapinspect_walker.h.
#pragma once

#include "client/heapinspect_walker.h"
#include "heap/walker.h"

struct plugin {
	struct heap_walker walker; // first, so that a heap's walker leads back here
	const struct heapinspect_walker *definition;
	void *library;
};

/** Begin with a zeroed plug-in. Whatever the result, end it with plugin_close(). */
struct error *plugin_open(struct plugin *plugin, const char *path);
void plugin_close(struct plugin *plugin);

/** Our kind of walker, for a plug-in with that definition. */
struct heap_walker plugin_adapt(const struct heapinspect_walker *definition);
