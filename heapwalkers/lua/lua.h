// What the files of the Lua walker share. lua.c has the account of how it works.
#pragma once

#include "heap/heaps.h"
#include "heapwalkers/lua/frames.h"

/** One of the collector's objects, or a part of one. */
struct allocation {
	uint64_t start, end; // the bytes that Lua asked for
	uint32_t state;      // an index
	uint8_t kind;
	bool is_fixed; // its state keeps it for ever
};

enum object_flags {
	IS_CONSTANT = 1,  // some function's code has it as a constant
	IS_USED = 2,      // a metatable or prototype of some object,
	IS_SHARED = 4,    // or of several
	IS_NAMESPACE = 8, // a table that is a root: the globals, the registry, a module
	HAS_ROOTS = 16,   // the variables in it are roots themselves
	HAS_A_ROOT = 32,  // it is the value of one
	IS_FIXED = 64,
	IS_LIVE = 128,
};

/** A table with more names than this is a collection, and one root as a whole. */
enum { MOST_VARIABLES = 2000 };

/** A variable of the program, which is a root if its holder is alive. */
struct variable {
	struct root root;
	uint32_t holder, value;
};

struct lua {
	struct heap *heap;
	struct reader reader;
	VECTOR(struct lua_state) states;
	VECTOR(struct allocation) allocations; // by address, until the objects are annotated
	run_vector runs;                       // scratch space, as is the next
	lua_frame_vector frames;
	uint64_t framed_thread; // whose frames those are, once the objects are annotated

	// The rest is set while annotating.
	struct notes *notes;
	uint8_t *kinds, *flags; // by object
	uint32_t *owners;       // by object: for a part its object, and for any other the index of its state
	VECTOR(struct variable) variables;
	struct map names;   // of the variables that hold them, by object; for tables and functions only
	struct map classes; // by the address of a metatable
	struct map types;   // by a hash of what decides them
};

/** What a metatable says about the objects that have it. */
struct class
{
	const char *name; // NULL if it has none
	bool has_weak_keys, has_weak_values;
};

// In the order in which they run.
void lua_find_states(struct lua *lua);
void lua_list_allocations(struct lua *lua);
void lua_claim_blocks(struct lua *lua);
void lua_index_objects(struct lua *lua);
void lua_type_functions(struct lua *lua);
void lua_find_variables(struct lua *lua);
void lua_type_objects(struct lua *lua);
void lua_note_references(struct lua *lua);

/** Goes through the indexes of the objects that are no parts. */
#define lua_objects_each(index, lua)                                                                               \
	for (uint32_t index = 0; (index) < (lua)->heap->all->objects.count; (index)++)                             \
		if ((lua)->kinds[index] && (lua)->kinds[index] < FIRST_PART)

// index.c

/** The object, and no part, that starts at the address; or NO_OBJECT. */
uint32_t lua_index_of(const struct lua *lua, uint64_t address);
/** The same for a value, which must be of that kind. */
uint32_t lua_index_if(const struct lua *lua, struct value value, enum kind kind);
struct object lua_object_at(const struct lua *lua, uint32_t index);
/** The object or part in which the run's slots lie, or NO_OBJECT. Cuts the run to what fits in there. */
uint32_t lua_place_run(const struct lua *lua, uint32_t owner, struct run *run);
/** The table's nodes, cut in that way. */
struct run lua_nodes_at(struct lua *lua, uint32_t table);
/** What the table has under that key. */
struct value lua_lookup(struct lua *lua, uint32_t table, const char *key);
/** The heap's copy of the bytes, as a name; NULL if there are none. */
const char *lua_name(struct lua *lua, struct range bytes);
/** The same for the text of a string. */
const char *lua_string_name(struct lua *lua, uint32_t string);

// types.c

/** The file that a function or a prototype comes from. */
const char *lua_source_of(struct lua *lua, struct object function);
/** The name of a variable that holds the function, or else its file and line. */
const char *lua_function_name(struct lua *lua, const struct lua_state *state, uint64_t function);
/** Of a table or a userdata. */
const struct class *lua_class_of(struct lua *lua, struct object object);

// describe.c

const char *lua_name_reference(struct heap *heap, uint32_t object, uint64_t offset);
const char *lua_name_element(struct heap *heap, uint32_t object, uint64_t offset);
void lua_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret);
