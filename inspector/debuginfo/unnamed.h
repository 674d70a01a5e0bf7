// Where the variables of a stripped module lie, as far as its code shows.
#pragma once

#include "debuginfo/program.h"

/** A stretch of data that begins where an instruction refers to it, or where such a stretch ends. */
struct unnamed_variable {
	uint64_t start, end;
	const struct symbol *user; // a function that stores to it, else one that refers to it; or NULL
	uint64_t callee;           // a function whose result is stored in it, or the stub that leads to one; or 0
};

typedef VECTOR(struct unnamed_variable) unnamed_vector;

/** The function of another library that made the variable's value, unless it merely allocates; or NULL. */
const struct symbol *unnamed_variable_maker(struct program *program, const struct unnamed_variable *variable);

/** Divides all of `data`, in address order. It reads the module's whole code, so call it once. */
void module_divide_data(const struct program *program, struct module *module, struct range data,
                        unnamed_vector *ret);
