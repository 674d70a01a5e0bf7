// What the parts of the OCaml walker share. ocaml.c tells how they fit together.
#pragma once

#include "base/text.h"
#include "debuginfo/stacks.h"
#include "heap/heaps.h"
#include "heapwalkers/ocaml/types/types.h"
#include "heapwalkers/ocaml/values.h"

/** Places in the state of one of OCaml 5's domains, in words, as caml/domain_state.tbl has them. */
struct domain_layout {
	uint8_t current_stack, c_stack, registers;
	uint8_t local_roots; // the ephemerons and the finalisers follow
	uint8_t shared_heap; // the domain's number follows
	uint8_t local_storage;
};

/** A version whose layout has been checked against its source. */
struct ocaml_version {
	const char *series; // "4.14"
	bool has_domains;
	const char *first_symbol; // that its runtime was the first to have; NULL to go by the name alone
	const char *later_symbol; // that it lacks
	unsigned chunk_head_size;
	struct domain_layout domain;
	bool has_early_pools;    // before 5.2 they have other size classes, and their spare words at the end
	bool has_long_locations; // in the debug entries of frame descriptors
	struct file_format files;
};

// Places in a domain's state, in words, as caml/domain_state.tbl has them.
enum { STATE_YOUNG_POINTER = 1 };
enum {
	STATE4_YOUNG_START = 4,
	STATE4_IN_MINOR_COLLECTION = 11,
	STATE4_STACK_HIGH = 18,
	STATE4_EXTERN_SP = 20,
	STATE4_TOP_OF_STACK = 25,
	STATE4_BOTTOM_OF_STACK,
	STATE4_LAST_RETURN_ADDRESS,
	STATE4_GC_REGISTERS,
	STATE4_LOCAL_ROOTS = 36,
	STATE4_HEAP_WORDS = 42,
	STATE4_TOP_HEAP_WORDS,
};
enum { STATE5_YOUNG_START = 2, STATE5_MOST_WORDS = 72 };
enum { STATE5_EPHEMERONS = 1, STATE5_FINALISERS }; // from `local_roots`

/** OCaml 4 has just one. */
struct domain {
	uint64_t state;
	struct range minor_heap;
	uint64_t young_pointer; // blocks lie from here up

	// If it was running OCaml code, its state is out of date: these are the thread, and the frame of that code.
	const struct thread *runner;
	size_t running_frame;
};

/** A compilation unit as it lies in memory. The units of a pack share one ocaml_unit. */
struct linked_unit {
	uint64_t start, end; // of its code; empty in bytecode
	struct ocaml_unit *unit;
	const char *symbol;   // without "caml"
	uint64_t block;       // the module itself
	uint64_t root_blocks; // a list of the static blocks that may point into the heap
};

/** Where the live values of a stack frame are. */
struct descriptor {
	uint64_t start, end; // the return address, as a range of one byte
	uint64_t address;
};

/** What a block is, as far as has been found out. Blocks that are alike share one. */
struct label {
	struct ocaml_type *type;          // NULL if unknown
	const char *origin;               // if so, what leads to it
	const char *module;               // that its memory is put down to in `sites`
	struct ocaml_unit *unit;          // of the nearest variable or function that leads to it
	bool is_inferred;                 // its type is a guess, or follows from one
	struct ocaml_unit *nameless_unit; // whose missing file is the reason that it has no type
	uint64_t weight;                  // of the untyped: the bytes to which they are the shortest way
	struct {
		uint64_t header;
		uint32_t type, site;
	} noted; // for the last of its blocks
};

/** A block that one of the program's variables holds. */
struct variable {
	uint32_t object;
	struct ocaml_type *type;
	struct ocaml_unit *unit;
	const char *name;
	bool is_nameless;
};

/** A block that a stack frame holds. */
struct stack_value {
	uint32_t root, object;
	const struct ocaml_function *function; // NULL if unknown
	const char *name;                      // with its dot; likewise
};

struct ocaml {
	struct heap *heap;
	struct notes *notes;
	struct reader reader;
	struct module *runtime;
	const struct ocaml_version *version;
	struct short_text release; // "5.3.0"; empty if unknown
	uint64_t unit_table;       // of a native program
	bool is_stripped;          // even of the symbols that OCaml exports
	uint64_t global_data;      // the table of a bytecode program's modules; 0 in native code

	VECTOR(struct domain) domains;
	frame_vector *stacks; // by thread
	size_t thread_count;

	struct catalog catalog;
	VECTOR(struct linked_unit) units;   // in the order of linking
	VECTOR(struct linked_unit) by_code; // those with code, by its address
	VECTOR(struct descriptor) descriptors;
	range_vector function_bounds;  // if it is stripped
	struct map builders;           // by header
	struct map classes;            // by table of methods
	struct map functions, customs; // their names, by code address and by table of operations

	VECTOR(struct variable) variables;
	VECTOR(struct stack_value) locals;
	struct map captured_names;              // by function or class, and field
	uint64_t *is_variable, *is_module_code; // bitmaps by object
	struct map special_blocks;              // from an object that its header does not explain, to its name
	size_t first_root_reference;
	size_t *first_reference;     // by object: where its own start in the notes
	VECTOR(struct label) labels; // from 1
	uint32_t *label_of;
};

/** 0 if it is not known. */
static inline uint64_t ocaml_word(struct ocaml *ocaml, uint64_t address)
{
	uint64_t word;
	return reader_word(&ocaml->reader, address, &word) ? word : program_word(ocaml->heap->program, address);
}

/** Of a block, or of any other array of words. */
static inline uint64_t ocaml_field(struct ocaml *ocaml, uint64_t block, uint64_t index)
{
	return ocaml_word(ocaml, block + index * WORD);
}

static inline uint64_t ocaml_header(struct ocaml *ocaml, uint64_t value)
{
	return value_is_integer(value) ? 0 : ocaml_word(ocaml, value - WORD);
}

static inline uint64_t ocaml_value_of(const struct ocaml *ocaml, uint32_t object)
{
	return block_start(&ocaml->heap->all->objects, object) + WORD;
}

static inline bool ocaml_owns(const struct ocaml *ocaml, uint32_t object)
{
	return object != NO_OBJECT && block_heap(&ocaml->heap->all->objects, object) == ocaml->heap->id;
}

static inline uint64_t ocaml_symbol(const struct ocaml *ocaml, const char *name)
{
	return module_find_symbol(ocaml->runtime, name);
}

/** The word that one of the runtime's variables holds; 0 if there is no such symbol. */
static inline uint64_t ocaml_variable(struct ocaml *ocaml, const char *name)
{
	return ocaml_word(ocaml, ocaml_symbol(ocaml, name));
}

/** For a linked list of the target's: whether to go on to this node, which is then remembered. */
static inline bool ocaml_is_new(struct map *seen, uint64_t node)
{
	return node && map_claim(seen, node);
}

// blocks.c

/** The OCaml block that is the value, or NO_OBJECT. */
uint32_t ocaml_object(struct ocaml *ocaml, uint64_t value);
/** The object of another heap that holds the address, or NO_OBJECT. */
uint32_t ocaml_foreign_object(const struct ocaml *ocaml, uint64_t address);
/** The block of another heap that starts at the address, or NO_OBJECT. */
uint32_t ocaml_foreign_block(const struct ocaml *ocaml, uint64_t address);
/** False unless the value is a string. Gives its length, and as much of it as fits, terminated. */
bool ocaml_read_string(struct ocaml *ocaml, uint64_t value, char *ret, size_t size, uint64_t *length);
/** What a block's header tells it to be; NULL for a record, tuple, array or constructor. */
const char *ocaml_evident_type(struct ocaml *ocaml, uint32_t object);
/** The strings, joined. Millions of blocks ask for the same few, so they are found by their addresses. */
const char *ocaml_join(struct ocaml *ocaml, const char *first, const char *second, const char *third);
/** The name of an exception or other extension constructor; NULL if the value is none. */
const char *ocaml_extension_name(struct ocaml *ocaml, uint64_t constructor);
/** The identifier of a custom block's operations, such as "_bigarr02"; "" if it cannot be read. */
const char *ocaml_custom_identifier(struct ocaml *ocaml, uint64_t value);
/** Adds a problem, and warns that the answer may be incomplete. */
void ocaml_report_damage(struct ocaml *ocaml, enum problem_kind kind, uint64_t address, const char *what);

// stripped.c

/** The address of the marshalled table of units, if the module has one; else 0. */
uint64_t ocaml_search_unit_table(const struct module *module);

/** Arrays with an item for each linked unit, in order. Zeroed if they were not found. */
struct linker_tables {
	uint64_t roots;
	uint64_t code;   // two words each. Those of `_startup` lie before it
	uint64_t frames; // those of `_startup` and `_system` lie before it
};

struct linker_tables ocaml_find_linker_tables(struct ocaml *ocaml, uint64_t unit_table, size_t count);
/** The units must be known. */
void ocaml_read_function_bounds(struct ocaml *ocaml);
/** As ocaml_variable(). In a stripped program, the first of the runtime's words that matches. */
uint64_t ocaml_search_variable(struct ocaml *ocaml, const char *name,
                               bool (*matches)(struct ocaml *ocaml, uint64_t value));

// runtime.c

/** False, with a warning if need be, unless the program has a runtime that we know and that has started. */
bool ocaml_find_runtime(struct ocaml *ocaml);
/** Leaves the heap to the malloc level. The obstacle is the rest of a sentence that begins "OCaml 5.3.0 ". */
void ocaml_give_up(struct ocaml *ocaml, const char *obstacle, const char *next_step);

// units.c, bytecode.c

/** Needs no version. */
void ocaml_find_native_units(struct ocaml *ocaml);
void ocaml_find_bytecode_units(struct ocaml *ocaml);

// code.c

struct ocaml_function {
	const char *name;
	const char *module; // NULL outside OCaml code
	uint64_t start;
	struct ocaml_unit *unit; // likewise
	bool is_top_level;
};

/** Whether it has more than a number for its name, and is not the top level of its module. */
static inline bool ocaml_function_is_named(const struct ocaml_function *function)
{
	return !function->is_top_level && !strstr(function->name, ".fun_");
}

/** The unit's code, as its file has it. */
struct extent ocaml_unit_code(const struct ocaml *ocaml, const struct linked_unit *linked);
void ocaml_read_frame_table(struct ocaml *ocaml, uint64_t table);
/** The function whose code is at the address; or NULL. */
const struct ocaml_function *ocaml_function_at(struct ocaml *ocaml, uint64_t address);
/** The function that a closure runs in the end; NULL if that is unknown, or the value is no closure. */
const struct ocaml_function *ocaml_closure_function(struct ocaml *ocaml, uint64_t closure, bool *is_partial);

/** A frame descriptor's fixed part, which `live_count` 16-bit places follow. */
struct __attribute__((packed)) descriptor_head {
	uint64_t return_address;
	uint16_t size_and_flags, live_count;
};

enum { FRAME_HAS_DEBUG = 1, FRAME_HAS_ALLOCATIONS = 2, FRAME_FLAGS = 3, FRAME_RETURNS_TO_C = 0xffff };

// classes.c

struct ocaml_class {
	const char *name;        // NULL without -g, or if its methods are from several classes
	struct ocaml_unit *unit; // of one of its methods
};

/** NULL unless the value is an object with a method that is the program's. */
const struct ocaml_class *ocaml_class_of(struct ocaml *ocaml, uint64_t value);

// builders.c

/** Where blocks are built. With more than one place, as much as they have in common; the rest is NULL. */
struct builder {
	const struct ocaml_function *function;
	const struct ocaml_unit *unit;
};

void ocaml_find_builders(struct ocaml *ocaml);
/** The type may be NULL. */
struct builder ocaml_sole_builder(struct ocaml *ocaml, uint64_t header, const struct ocaml_type *type);
/** All places that build such blocks, as in "Cache.add or Store"; NULL if they are too many to say anything. */
const char *ocaml_name_builders(struct ocaml *ocaml, uint64_t header);

// users.c

/** Adds the first function of the unit that reads each field of its module, by the field's address. */
void ocaml_find_users(struct ocaml *ocaml, const struct linked_unit *linked, struct map *users);

// activity.c

/** Finds the domains that run OCaml code. Returns the kind of collection that is moving blocks, or NULL. */
const char *ocaml_find_activity(struct ocaml *ocaml);

// minor.c, chunks.c, pools.c

/** False if its blocks cannot be told, as while they are being moved. */
bool ocaml_walk_minor_heap(struct ocaml *ocaml, const struct domain *domain);
void ocaml_walk_chunks(struct ocaml *ocaml);
void ocaml_walk_pools(struct ocaml *ocaml);
/** Whether it is the state of one of OCaml 5's domains: its major heap points back at it. */
bool ocaml_is_domain(struct ocaml *ocaml, uint64_t state);

// variables.c, stacks.c, threads.c, roots.c, collector.c

/** Where a walk over a stack reports. `return_address` is that of the value's frame; 0 for an effect handler. */
struct stack_visitor {
	void (*visit)(struct stack_visitor *visitor, uint64_t value, uint64_t return_address, uint64_t sp);
	struct ocaml *ocaml;
};

/** A place on a native stack: the bottom of a frame, and the address at which its function waits. */
struct stack_place {
	uint64_t sp, return_address;
	uint64_t registers; // where the collector saved them
};

// These return false if part of the stack could not be read.

/** Visits the frames from the place up. In OCaml 5 `end` is the top of their fiber; else 0. */
bool ocaml_walk_frames(struct stack_visitor *visitor, struct stack_place place, uint64_t end);
/** Visits a fiber and its parents. `first`, if not NULL, is where the first one's frames start. */
bool ocaml_walk_fibers(struct stack_visitor *visitor, uint64_t fiber, uint64_t registers,
                       const struct stack_place *first);
/** Visits each word as if it were a value. */
void ocaml_walk_words(struct stack_visitor *visitor, struct range words, uint64_t return_address);
/** The top of a fiber's stack; 0 if that is no fiber. */
uint64_t ocaml_fiber_end(struct ocaml *ocaml, uint64_t fiber);

void ocaml_add_variables(struct ocaml *ocaml);
void ocaml_add_threads(struct ocaml *ocaml);
void ocaml_add_global_roots(struct ocaml *ocaml);
/** What Gc.finalise and Gc.Memprof keep. */
void ocaml_add_collector_roots(struct ocaml *ocaml);
/** The addresses of the values that C code has registered as roots. */
void ocaml_global_roots(struct ocaml *ocaml, u64_vector *ret);

// payloads.c

bool ocaml_is_bigarray(struct ocaml *ocaml, uint64_t custom);
void ocaml_find_mapped_files(struct ocaml *ocaml);
/** Names the states of domains, and the runtime's large tables. */
void ocaml_add_runtime_blocks(struct ocaml *ocaml);
/** Adds a custom block's references; false if they are unknown. */
bool ocaml_add_payloads(struct ocaml *ocaml, uint32_t object);

// references.c, shapes.c, labels.c, annotations.c, describe.c

void ocaml_add_references(struct ocaml *ocaml);
/** Fills in `label_of`, and the names of locals and of captured values. Returns the bytes that are reachable. */
uint64_t ocaml_label_blocks(struct ocaml *ocaml);
/** The key in `captured_names` of a closure's or an object's field; 0 if its function or class is unknown. */
uint64_t ocaml_captured_key(struct ocaml *ocaml, uint64_t value, uint64_t index);
/** Gives every block a type and a site. */
void ocaml_add_types(struct ocaml *ocaml);
/** The type that a value of this type has in memory, complete: an unboxed or forced value stands for another. */
struct ocaml_type *ocaml_represented_type(struct ocaml *ocaml, struct ocaml_type *type, uint64_t value);
/** Whether the block can be of that type. False too for a block whose header says more than the type does. */
bool ocaml_fits(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value);
/** The constructor that made the block, or NULL. */
const struct constructor *ocaml_constructor_of(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value);
/** The label and type of a block's field; either may be NULL. */
struct ocaml_field ocaml_field_of(struct ocaml *ocaml, const struct ocaml_type *type, uint64_t value,
                                  uint64_t index);

const char *ocaml_name_reference(struct heap *heap, uint32_t object, uint64_t offset);
void ocaml_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret);
