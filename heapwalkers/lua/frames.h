// The calls under way in a thread, and the names that a function's prototype keeps for debugging.
#pragma once

#include "heapwalkers/lua/objects.h"

/** Lua's own limit is a million slots of stack. */
enum { MOST_FRAMES = 1000000 };

struct lua_frame {
	uint64_t function;
	uint64_t base; // its first local variable
	uint64_t pc;   // the address of its next instruction; 0 if that is not known
};

typedef VECTOR(struct lua_frame) lua_frame_vector;

/** Where the slots that are in use end. */
uint64_t lua_stack_top(struct object thread);
/** Replaces *ret with the frames, innermost first. */
void lua_find_frames(struct object thread, lua_frame_vector *ret);
/** The innermost of those frames that begins at or below the slot; or NULL. */
const struct lua_frame *lua_frame_at(const lua_frame_vector *frames, uint64_t slot);

/** The bytes of the variable's name; empty if it is a temporary, or the names were stripped. */
struct range lua_local_name(const struct lua_state *state, const struct lua_frame *frame, uint64_t slot);
struct range lua_upvalue_name(struct object function, uint64_t index);
