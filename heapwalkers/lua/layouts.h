// Where each version of Lua keeps what we read, on 64-bit machines. Numbers are offsets in bytes, and members are
// named after Lua's own where its name is clear. One that a version lacks is 0.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum dialect { LUA_51, LUA_52, LUA_53, LUA_54, LUA_55, LUA_JIT };

enum { GC_LISTS = 4 };

struct lua_layout {
	const char *name;
	enum dialect dialect;
	uint8_t value_size;

	/** global_State, which all threads of a state share. */
	struct {
		uint16_t size;
		uint16_t main_thread; // a pointer to it; in 5.5, the thread itself
		uint16_t registry;
		uint16_t strings,
			string_buckets;     // the hash table of interned strings, and its size (LuaJIT: its mask)
		uint16_t lists[GC_LISTS];   // together they hold the collector's objects
		uint16_t fixed;             // which of those is never collected
		uint16_t event_names;       // the first is "__index"
		uint16_t roots, root_count; // those names, and the metatables of the basic types
		uint16_t ctypes, light_segments; // LuaJIT's table of C types, and the high bits of light userdata
	} global;

	/** lua_State: the main thread or a coroutine. */
	struct {
		uint16_t size, global, top, stack, stack_last, call, open_upvalues, globals;
	} thread;

	/** CallInfo: a frame. */
	struct {
		uint8_t size, function, top, base, pc;
	} call;

	struct {
		uint8_t size, metatable, array, array_size, nodes, log_nodes, last_free;
	} table;

	struct {
		uint8_t size, key, key_tag;
	} node;

	struct {
		uint8_t count, environment, code, upvalues; // `code` is a prototype or a C function
	} closure;

	struct {
		uint8_t size, pointer;
	} upvalue;

	struct {
		uint8_t size, metatable, environment, length;
	} userdata;

	/** Each array's pointer comes with its length. */
	struct {
		uint8_t size, source, line;
		struct proto_array {
			uint8_t pointer, count, item_size;
		} constants, children, upvalues, locals, code, lines, absolute_lines;
	} proto;
};

/** Ends with one that has no name. */
extern const struct lua_layout lua_layouts[];

// What all versions of the reference implementation share.
enum { GC_NEXT = 0, GC_TAG = 8, GC_MARKS = 9, VALUE_TAG = 8, STRING_TEXT = 24, CALL_PREVIOUS = 16, CALL_NEXT = 24 };

// What only LuaJIT has.
enum {
	JIT_GC_MARKS = 8,
	JIT_GC_TAG = 9,
	JIT_VM_STATE = 184,
	JIT_THREAD_BASE = 32,
	JIT_THREAD_C_FRAME = 80,
	JIT_THREAD_STACK_SIZE = 88,
	JIT_PROTO_BYTES = 56,
	JIT_PROTO_UPVALUE_NAMES = 88,
	JIT_PROTO_LOCAL_NAMES = 96,
	JIT_CDATA_TYPE = 10,
	JIT_CDATA_BYTES = 16,
};
