// What a Go program's binary tells its own runtime, and so keeps even when it is stripped: its version, where its
// variables and types lie, and a table of its functions.
#pragma once

#include "debuginfo/program.h"
#include "heapwalkers/common/reading.h"

enum { WORD = 8, OLDEST_GO = 19, NEWEST_GO = 26 };

/** Variables that may hold pointers: .data or .bss. */
struct go_statics {
	struct range range;
	uint64_t mask; // the address of a bitmap of their pointers; 0 if it was not found
};

struct go_binary {
	struct program *program;
	struct module *module;
	struct pool *pool;
	const char *version; // "go1.24.3", maybe followed by its experiments
	unsigned minor;
	bool has_swiss_maps;
	bool has_marks_in_spans; // the Green Tea collector's

	struct range text, types;
	struct go_statics statics[2];
	uint64_t function_names, unit_files, file_names, pc_tables, functions, function_data;
	uint64_t entries, entry_count; // the functions' addresses, sorted
};

/** False if no module is written in Go. Otherwise it sets the first group of members; `minor` is 0 if unknown. */
bool go_identify(struct go_binary *binary);
/** Sets the others. False if the runtime's record of them is not found. */
bool go_read_module_data(struct go_binary *binary);

/** A number of up to 8 bytes, which may be in the file only; 0 if it is not known. */
uint64_t go_constant(const struct go_binary *binary, uint64_t address, unsigned size);
/** A number in LEB128. Moves *address past it. */
uint64_t go_varint(const struct go_binary *binary, uint64_t *address);
/** The pool's copy of a string that begins with its length, cut if it is very long. */
const char *go_counted_string(const struct go_binary *binary, uint64_t address);
