// Fetching files from the servers in DEBUGINFOD_URLS. Without that variable nothing here does anything.
#pragma once

#include "debuginfo/program.h"

enum debuginfod_file { DEBUGINFOD_BINARY, DEBUGINFOD_DEBUG_FILE };

/** The path of the file in the client's cache, which the caller frees; or NULL. */
char *debuginfod_fetch(struct program *program, const struct build_id *id, const char *name,
                       enum debuginfod_file kind);
