// What lies at a fixed address: globals, function statics, thread-locals and functions.
#pragma once

#include "debuginfo/program.h"

struct variable {
	uint64_t start, end; // for a thread-local, offsets in its module's block
	const char *name;
	struct type *type;    // NULL if only a symbol describes it
	struct origin origin; // likewise zeroed
	bool is_piece;        // the compiler broke it up, and the range is only that of one member; see
	                      // variable_assemble()
};

/** The static variable that holds the address, from DWARF or else from the symbols. */
bool program_variable_at(struct program *program, uint64_t address, struct variable *ret);
bool program_tls_variable_at(struct program *program, struct module *module, uint64_t offset, struct variable *ret);

/** Puts the pieces of a variable together in `ret`, which has its type's size. `tls_block` is a thread's, or 0. */
void variable_assemble(const struct program *program, const struct variable *variable, uint64_t tls_block,
                       uint8_t *ret);

static inline const char *variable_file(const struct variable *variable)
{
	return origin_file(&variable->origin);
}

bool program_is_code(struct program *program, uint64_t address);
/** The qualified name of the function that holds the address, without parameters; or NULL. */
const char *program_function_name(struct program *program, uint64_t address);
/** The signature of the function that holds the address; or NULL. */
struct type *program_function_type(struct program *program, uint64_t address);
/** The class of which that function is a member; or NULL. */
struct type *program_function_class(struct program *program, uint64_t address);

/** Appends what the parameters and locals of that function point at. False if the DWARF has no function there. */
bool program_function_pointees(struct program *program, uint64_t address, type_vector *ret);

/** "file.c:12" for the instruction at the address; or NULL. */
const char *program_source_line(struct program *program, uint64_t address);

/** The type that a Rust vtable at the address was made for; or NULL. */
struct type *program_trait_implementer(struct program *program, uint64_t vtable);
