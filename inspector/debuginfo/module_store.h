// The files, symbols and DWARF index of a program that has been destroyed, kept for the next snapshot of its
// process.
#pragma once

#include "debuginfo/program.h"

/** Zeroed, it is empty. Programs use it if their search paths name it. */
struct module_store {
	VECTOR(struct module) modules;
	struct pool pool; // of the program that they came from
};

/** Takes the program's modules and pool over, in place of those that the store had. */
void module_store_fill(struct module_store *store, struct program *program);

/** Gives a module that has just been found all that was read for the same build at the same address. False if none.
 */
bool module_store_supply(struct module_store *store, struct program *program, struct module *module);

void module_store_free(struct module_store *store);

/** Closes its files, and frees all that was read from them. */
void module_free(struct module *module);
