// Where the debug information of a module that came with a distribution can be had. Nothing here uses the network.
#pragma once

#include "debuginfo/program.h"

/** Members that are not known are NULL. The program owns the strings. */
struct debug_source {
	const char *distribution; // "Debian"
	const char *package;      // as its package manager takes it: "server-dbgsym=1.6-1"
	const char *server;       // its debuginfod
	const char *build_id;
};

struct debug_source module_debug_source(struct program *program, const struct module *module);

/** Whether any module has types but the C and C++ libraries, whose debug packages are often installed anyway. */
bool program_has_own_types(const struct program *program);
