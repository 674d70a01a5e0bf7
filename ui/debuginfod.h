// Fetching files from the servers in DEBUGINFOD_URLS. Without that variable nothing here does anything.
#pragma once

#include "debuginfo/program.h"

struct debuginfod {
	struct remote_files files; // for the search paths
	char *servers;             // those that have not failed, with spaces between
	const char *complaint;     // about those that have; or NULL
};

struct debuginfod debuginfod_from_environment(void);
void debuginfod_free(struct debuginfod *debuginfod);
