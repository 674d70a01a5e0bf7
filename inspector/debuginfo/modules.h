// Finding the executable and the libraries in a snapshot.
#pragma once

#include "debuginfo/program.h"

/** Fills in program->modules, with their files open. */
struct error *modules_discover(struct program *program);

/** tls.c: numbers the modules that have thread-locals, as the loader did. `loaded` is in its order. */
void modules_assign_tls(struct program *program, struct module **loaded, size_t count);
