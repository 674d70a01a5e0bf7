// Each thread's call stack, and the local variables of its frames.
#pragma once

#include "debuginfo/location.h"

struct frame {
	struct registers registers;
	uint64_t pc;  // inside the instruction under way, so in a caller one less than the return address
	uint64_t cfa; // where its part of the stack ends; 0 for the outermost
};

typedef VECTOR(struct frame) frame_vector;

/** Deeper frames are scanned as raw words. */
enum { MAX_FRAMES = 10000 };

/** One stack for each of the snapshot's threads, innermost frame first. End them with stacks_destroy(). */
frame_vector *stacks_unwind(struct program *program);
void stacks_destroy(frame_vector *stacks, size_t count);

struct local {
	const char *function; // where it is declared, which may have been inlined into the frame's
	const char *name;
	struct type *type;
	struct piece piece; // its size is never 0
};

typedef VECTOR(struct local) local_vector;

/** Appends the pieces of the frame's variables, outermost scope first, each variable's together. */
void frame_locals(struct program *program, const struct frame *frame, local_vector *ret);

/** A function that is running in a frame. */
struct call {
	const char *function; // NULL if unknown
	const char *source;   // "file.c:12"; or NULL
	struct origin origin; // zeroed if only a symbol describes it
};

typedef VECTOR(struct call) call_vector;

/** Appends the calls under way at the address: those that were inlined, innermost first, and then the real one. */
void program_calls_at(struct program *program, uint64_t address, call_vector *ret);
