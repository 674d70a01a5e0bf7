// What each part of the address space is for, outside the heaps' spaces.
#pragma once

#include "debuginfo/program.h"

enum area_kind {
	AREA_CODE,
	AREA_DATA,       // a module's .data and .bss
	AREA_LOADER,     // what the dynamic loader mapped for itself and for the first thread's thread-locals
	AREA_STACK,      // a thread's, with its thread-locals
	AREA_IDLE_STACK, // kept by the C library after its thread ended
	AREA_FILE,
	AREA_SHARED,
	AREA_ANONYMOUS,
	AREA_KERNEL, // [vdso] and the like
};

struct area {
	uint64_t start, end;
	enum area_kind kind;
	const struct mapping *mapping;
	struct module *module;       // for code and data
	const struct thread *thread; // for a stack
};

typedef VECTOR(struct area) area_vector;

/** Divides all mapped memory outside the sorted, disjoint `spaces` into areas, in address order. */
void areas_find(struct program *program, const range_vector *spaces, area_vector *ret);

/** The C library's record of the thread, which lies at its thread pointer. It may be a little too wide. */
struct range thread_control_block(const struct snapshot *snapshot, const struct thread *thread);

/**
 * Appends the thread pointers that glibc's control blocks on x86 show, outside the sorted, disjoint ranges. Threads
 * that have ended, or that a fork() has left behind, are among them.
 */
void find_thread_pointers(const struct snapshot *snapshot, const range_vector *skipped, u64_vector *ret);

static inline uint64_t thread_stack_pointer(const struct snapshot *snapshot, const struct thread *thread)
{
	return thread->registers.values[snapshot->machine->sp_register];
}
