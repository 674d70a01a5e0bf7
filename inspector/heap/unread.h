// Runtimes that are there and cannot be read. Any walker may report one.
#pragma once

#include "heap/walker.h"

/** A language's runtime whose objects no walker can list. */
struct unread_runtime {
	const char *name;      // "Ruby 3.1.2"
	const char *obstacle;  // the rest of a sentence that begins with the name: "is not a version that ..."
	const char *next_step; // which may be to use the runtime's own tool
	struct module *module; // that holds it; NULL if unknown
	bool has_own_module;   // that module has nothing of the program's, so its variables are the runtime's
	struct range memory;   // the mappings of its objects; empty if that is not known
};

/**
 * Warns of it, makes its memory one row, and makes it the first finding. The walker can then return false. The
 * strings are copied.
 */
void heap_report_unread(struct heap *heap, struct unread_runtime runtime);

// For heaps_walk().

/** Keeps the scan from making roots of the runtimes' own variables. */
void unread_exclude(struct heaps *heaps);
/** Gives each runtime one root in their place, and one type for its mappings. */
void unread_annotate(struct heaps *heaps);
