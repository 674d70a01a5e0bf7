// The recorder: a preload library that notes the stack that allocated each live block (docs/recording.md).
//
// It runs inside every malloc of a program that knows nothing of it. So it takes no lock, which makes it safe
// with threads, signals and fork, and whole at whatever instruction a snapshot stops it. And it never allocates
// from malloc, has no thread-locals and opens no file, so the program's heap is what it would be without it.
#pragma once

#include "format.h"

#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
/** On failure, *expected gets what is there. */
#define SWAP(place, expected, value)                                                                               \
	__atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/** The entry for the stack of whoever called the function that says this. */
#define CALLER_ENTRY() table_entry_of_caller(__builtin_frame_address(0))

// table.c

/** `frame` is a function's frame pointer. 0 if there is no room for its callers' stack. */
uint32_t table_entry_of_caller(void *const *frame);
/** Returns the block, which may be NULL. */
void *table_put(void *block, uint32_t entry);
/** Returns the entry that the block had. Call it while the block is still the caller's. */
uint32_t table_remove(const void *block);

// unwind.c

/** Returns how many return addresses it stored. */
unsigned unwind_callers(void *const *frame, uint64_t ret[STACK_DEPTH]);
/** Call it when code may have been unmapped. */
void unwind_forget_code(void);

// frame_rules.c

/** How to get from an x86-64 frame to its caller's. The CFA is the address just above the return address. */
struct frame_rule {
	int32_t cfa_offset;
	int16_t saved_fp; // its place from the CFA; 0 if the register still holds it
	uint8_t base;     // what the CFA counts from
	uint8_t is_known;
};

enum { BASE_NONE, BASE_SP, BASE_FP };

/** With BASE_NONE in the outermost frame, and in one that needs more than a rule can say. */
struct frame_rule frame_rule_at(uintptr_t pc);

// malloc.c

/** The definition that the program would get without the recorder; or NULL. */
void *next_definition(const char *name);
/** The next definition of malloc(). */
void *real_malloc(void);
/** How many modules were loaded before any dlopen(). */
unsigned modules_at_start(void);

// operators.c

void operators_forget_unloaded(void);
