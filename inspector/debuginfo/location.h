// Evaluating DWARF locations: where a variable is, or what it holds.
#pragma once

#include "debuginfo/program.h"

#include <elfutils/libdw.h>

/** A part of a variable. Optimised code scatters a struct over registers and memory. */
struct piece {
	uint64_t offset, size; // within the variable; a size of 0 is all of it
	bool in_memory;
	uint64_t value; // its address if it is in memory, else its contents
};

typedef VECTOR(struct piece) piece_vector;

/** The frame in which a location is evaluated. */
struct location_context {
	const struct program *program;
	const struct module *module;
	const struct registers *registers;
	uint64_t pc;              // inside the instruction under way
	uint64_t cfa, frame_base; // 0 if unknown
};

/** Appends the pieces that can be known, from the entry's location in that attribute. */
void location_evaluate(const struct location_context *context, Dwarf_Die *die, unsigned attribute,
                       piece_vector *ret);

/** A static variable, or one of the members into which the compiler broke it up. */
struct fixed_piece {
	uint64_t offset, size; // within the variable; a size of 0 is all of it
	uint64_t address;      // before loading, or an offset among the thread-locals
	bool is_tls;
};

typedef VECTOR(struct fixed_piece) fixed_piece_vector;

/** Appends the pieces of the variable that are static. A local has none. */
void location_fixed_pieces(Dwarf_Die *variable, fixed_piece_vector *ret);
