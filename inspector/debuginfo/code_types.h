// Types that a function's own debug information leads to, and what only a class's functions tell about it.
#pragma once

#include "debuginfo/program.h"

/** The index-th type among the template arguments of the function that holds the address; or NULL. */
struct type *program_function_argument(struct program *program, uint64_t address, unsigned index);

/** The frame of the C++ coroutine that the function at the address resumes; or NULL. */
struct type *program_coroutine_frame(struct program *program, uint64_t address);

/** As std::is_trivially_copyable: neither it nor a member has a vtable, or its own destructor or way to be copied.
 */
bool type_is_trivially_copyable(struct type_table *table, struct type *type);
