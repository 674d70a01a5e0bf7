// The order in which roots get to own what several of them reach.
#pragma once

#include "scan/graph.h"

/** From the first to the last: the program's own before a library's, and named before unnamed. */
enum standing {
	STANDING_MANAGED_GLOBAL, // a variable of a language whose runtime has a walker
	STANDING_RUNTIME_TABLE,
	STANDING_MANAGED_LOCAL,
	STANDING_RUNTIME_LOCAL,
	STANDING_OWN_GLOBAL, // of the executable
	STANDING_OWN_LOCAL,
	STANDING_OWN_UNTYPED,
	STANDING_LIBRARY_GLOBAL,
	STANDING_LIBRARY_LOCAL,
	STANDING_LIBRARY_UNTYPED,
	STANDING_SYSTEM, // of the C or C++ run-time system
	STANDING_RAW,    // stack words, registers and mappings; and the locals of that system, which only pass
	                 // pointers on
	STANDING_COUNT
};

/** By root; the caller frees it. */
uint8_t *standings_find(const struct graph *graph);

struct ranked_root {
	uint32_t node;
	enum standing standing;
	bool is_in_other_thread; // than the main one
	unsigned frame;
};

/** All the roots: by standing, then the main thread's, then outer frames before inner ones. The caller frees it. */
struct ranked_root *roots_in_order(const struct graph *graph);
