// Reading one value or object of any version of Lua. Nothing here needs the table of objects.
#pragma once

#include "heapwalkers/common/reading.h"
#include "heapwalkers/lua/layouts.h"

/** A main thread with its global state: what lua_newstate() makes. */
struct lua_state {
	const struct lua_layout *layout;
	struct reader *reader;
	uint64_t thread, global;
};

enum kind {
	KIND_NONE,
	KIND_STRING,
	KIND_TABLE,
	KIND_FUNCTION,
	KIND_C_FUNCTION,
	KIND_USERDATA,
	KIND_CDATA,
	KIND_COROUTINE,
	KIND_STATE,
	KIND_PROTOTYPE,
	KIND_UPVALUE,
	KIND_TRACE,
	// Parts: blocks without a header, which one of the above owns.
	PART_ARRAY,
	PART_HASH,
	PART_STACK,
	PART_FRAME,
	PART_CODE,
	PART_TEXT,
	PART_STRING_TABLE,
	KIND_COUNT,
	FIRST_PART = PART_ARRAY
};

struct object {
	const struct lua_state *state;
	uint64_t address;
	enum kind kind;
};

struct value {
	enum { VALUE_NIL, VALUE_BOOLEAN, VALUE_INTEGER, VALUE_FLOAT, VALUE_POINTER, VALUE_OBJECT } form;
	uint64_t bits;
};

/** What the slots of a run are to their object. */
enum role {
	ROLE_NONE,
	ROLE_ITEMS,
	ROLE_NODES, // each has a value and a key
	ROLE_METATABLE,
	ROLE_ENVIRONMENT,
	ROLE_PROTOTYPE,
	ROLE_UPVALUES,
	ROLE_VALUE, // of an upvalue
	ROLE_USER_VALUES,
	ROLE_STACK,
	ROLE_CONSTANTS,
	ROLE_INTERNAL,
};

/** Slots at equal distances, in an object or in a part of it. A part without references is a run of none. */
struct run {
	enum role role;
	uint64_t first, count;
	int stride;
	bool is_bare;  // the slots are plain pointers, and not tagged values
	uint64_t tags; // the first slot's tag, where the tags are bytes apart from the values; else 0
	int bias;      // what to add to a plain pointer to get its object

	enum kind part;     // KIND_NONE if the slots are in the object itself
	struct range block; // of the part
	uint64_t pointer;   // the object's field that leads to the part
};

typedef VECTOR(struct run) run_vector;

/** What the header at the address says. KIND_NONE if it is none. */
struct object lua_object(const struct lua_state *state, uint64_t address);
/** The bytes that Lua asked its allocator for. */
struct range lua_extent(struct object object);
/** Replaces *ret with the object's runs. Their counts are as the target gives them. */
void lua_find_runs(struct object object, run_vector *ret);

struct value lua_value(const struct lua_state *state, uint64_t slot);
struct value lua_run_value(const struct lua_state *state, const struct run *run, uint64_t index);
struct value lua_node_key(const struct lua_state *state, uint64_t node);

static inline uint64_t run_slot(const struct run *run, uint64_t index)
{
	return run->first + index * (int64_t)run->stride;
}

struct range lua_string_bytes(const struct lua_state *state, uint64_t string);
bool lua_string_is(const struct lua_state *state, uint64_t string, const char *text);

/** 0 unless it is a function in Lua. */
uint64_t lua_prototype(struct object function);
/** 0 if it has none. */
uint64_t lua_metatable(struct object object);
/** A table's two runs. */
struct run lua_items(struct object table);
struct run lua_nodes(struct object table);
