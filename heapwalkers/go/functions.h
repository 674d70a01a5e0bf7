// The runtime's table of functions: their names, lines, frames and live pointers.
#pragma once

#include "heapwalkers/go/binary.h"

struct go_function {
	const struct go_binary *binary;
	uint64_t record; // 0 if there is none
	uint64_t entry;
};

/** A call under way: a real one, or one that the compiler inlined. */
struct go_call {
	const char *function, *file;
	int line;
};

typedef VECTOR(struct go_call) go_call_vector;

/** A bitmap of the words of a frame that hold live pointers. */
struct stack_map {
	uint64_t bits; // its address; 0 if the function has none
	uint32_t count;
};

enum function_data { DATA_ARGUMENTS, DATA_LOCALS, DATA_STACK_OBJECTS, DATA_INLINED_CALLS };

struct go_function go_function_at(const struct go_binary *binary, uint64_t pc);
const char *go_function_name(struct go_function function);
/** Whether a stack ends with it. */
bool go_function_is_outermost(struct go_function function);
/** The address of one of its tables, or 0. */
uint64_t go_function_data(struct go_function function, enum function_data which);

/** From the stack pointer to the return address; negative if unknown. */
int32_t go_frame_size(struct go_function function, uint64_t pc);
struct stack_map go_stack_map(struct go_function function, uint64_t pc, enum function_data which);
/** Appends the calls under way at the instruction, innermost first. */
void go_calls_at(struct go_function function, uint64_t pc, go_call_vector *ret);
