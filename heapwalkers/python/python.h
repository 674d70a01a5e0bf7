// What the parts of the CPython walker share. python.c tells how they work together.
#pragma once

#include "base/text.h"
#include "heap/heaps.h"

/**
 * Sizes and offsets that are the same in every version that we read. Here and everywhere, an offset in an object is
 * that of the default build: python_place() adds what the longer header of a free-threaded one takes.
 */
enum {
	WORD = 8,
	OBJECT_TYPE = 8,
	OBJECT_HEADER = 16,
	OBJECT_LENGTH = 16, // of lists, tuples and the like; also a dict's
	MODULE_DICT = 16,
	STR_STATE = 32,

	// In a type object.
	TYPE_NAME = 24,
	TYPE_BASIC_SIZE = 32,
	TYPE_ITEM_SIZE = 40,
	TYPE_CLASS_FLAGS = 168,
	DICT_TABLE = 32,
	DICT_VALUES = 40,
	TYPE_WEAK_LIST_OFFSET = 208,
	TYPE_MEMBERS = 240,
	TYPE_BASE = 256,
	TYPE_DICT = 264,
	TYPE_DICT_OFFSET = 288,

	THREAD_STATE_SIZE = 256,  // as far as it has what we read
	MAX_BASIC_SIZE = 1 << 20, // beyond which we take it for no class
};

enum str_state { STR_INTERNED = 3, STR_COMPACT = 1 << 5, STR_ASCII = 1 << 6 };

enum class_flags {
	CLASS_INLINE_VALUES = 1 << 2,
	CLASS_MANAGED_WEAKREF = 1 << 3,
	CLASS_MANAGED_DICT = 1 << 4,
	CLASS_ON_HEAP = 1 << 9,
	CLASS_READY = 1 << 12,
	CLASS_HAS_GC = 1 << 14,
};

/** Byte offsets that change with the version. */
struct layout {
	unsigned minor;
	unsigned ascii_data, compact_data, utf8; // in a str
	unsigned tuple_items;
	unsigned shared_keys; // in a class
	unsigned first_interpreter, next_interpreter, first_thread;
	unsigned thread_frame;
	unsigned frame_code, frame_previous, frame_globals, frame_owner, frame_slots;
	unsigned code_name, code_slot_names, code_stack_size;
};

/** The built-in type whose layout a class inherits. */
enum shape {
	SHAPE_OTHER,
	SHAPE_INT,
	SHAPE_FLOAT,
	SHAPE_STR,
	SHAPE_BYTES,
	SHAPE_BYTEARRAY,
	SHAPE_ARRAY,
	SHAPE_TUPLE,
	SHAPE_LIST,
	SHAPE_SET,
	SHAPE_DEQUE,
	SHAPE_DICT,
	SHAPE_ORDERED_DICT,
	SHAPE_TYPE,
	SHAPE_MODULE,
	SHAPE_CODE,
	SHAPE_FRAME,
	SHAPE_GENERATOR,
	SHAPE_FUNCTION,
	SHAPE_WEAKREF,
	SHAPE_NDARRAY,
};

/** A word that every instance of a class has. */
struct attribute {
	uint32_t offset;
	bool is_sure;     // the class declares that it holds a reference; else it may be anything
	const char *name; // with its dot; NULL if it has none
};

enum part {
	PART_NONE,
	PART_ITEMS,
	PART_TABLE,
	PART_SHARED_KEYS,
	PART_ATTRIBUTES,
	PART_DATA,
	PART_LINK,
	PART_FOREIGN_DATA, // which stays in the heap that it came from
	PART_BORROWED,     // the values of `vars(x)`, which lie in x. They are copied out when x dies
	PART_COUNT,
};

struct class_info {
	uint64_t address, flags;
	const char *name, *module; // the module is NULL for a built-in class
	enum shape shape;
	uint64_t basic_size, item_size;
	int64_t dict_offset;
	unsigned payload_offset; // from an instance's block to the instance
	VECTOR(struct attribute) attributes;
	uint32_t name_offset,
		coroutine_offset;   // of a function's or generator's name, and of a task's coroutine; or 0
	uint32_t types[PART_COUNT]; // in the notes, of instances and their parts; 0 until needed
};

struct instance {
	uint64_t address, end; // the end is its block's
	struct class_info *class;
};

enum run_kind {
	RUN_ITEMS,      // by position
	RUN_MEMBERS,    // in no order
	RUN_KEYS,       // of a dict
	RUN_VALUES,     // of a dict, each named by its key
	RUN_ATTRIBUTES, // each named by a string
	RUN_DICT,       // the one word that holds `__dict__`
	RUN_UNSURE,     // words that may be stale, or no references at all
};

/** Evenly spaced references of an object, which lie in it or in one of its parts. */
struct run {
	enum run_kind kind;
	uint64_t start, count, stride;
	uint64_t names, name_stride; // an array beside it; or 0

	enum part part;
	uint64_t block;   // an address in the part
	uint64_t pointer; // the word of the object that leads there
};

typedef VECTOR(struct run) run_vector;

/** A frame that a thread is running. */
struct active_frame {
	uint64_t address;
	int thread;
};

/** The interpreter's record of a thread. */
struct thread_state {
	uint64_t address;
	int thread;
};

enum role {
	ROLE_NONE,
	ROLE_PART,
	ROLE_OBJECT,
	ROLE_ATTRIBUTES, // an object's `__dict__`
	ROLE_REGISTRY,   // `sys.modules`
	ROLE_MODULE,     // one that is listed there
	ROLE_NAMESPACE,  // its dict
};

struct python {
	struct heap *heap;
	struct reader reader;
	struct layout layout;
	uint64_t type_type, runtime; // the addresses of PyType_Type and _PyRuntime
	bool is_running, is_free_threaded;
	unsigned header_extra; // bytes that each object's header has beyond OBJECT_HEADER

	VECTOR(struct class_info *) classes;
	struct map classes_by_address;
	VECTOR(struct thread_state) threads;
	VECTOR(struct active_frame) frames;
	struct map is_active; // by a frame's address

	range_vector arenas;
	struct map claimed; // by the start of a block of malloc's
	unsigned pooled_arena, malloc_arena;
	run_vector runs; // of the object at hand

	// By object, once they have their indexes.
	uint8_t *roles;
	uint32_t *owners; // of parts
	struct map
		item_names; // by the address of a tuple of a function's variables: that of an array of their names
};

/** 0 if it is not known. */
static inline uint64_t python_word(struct python *python, uint64_t address)
{
	uint64_t word;
	return reader_word(&python->reader, address, &word) ? word : 0;
}

/** The address of an object's member. */
static inline uint64_t python_place(const struct python *python, uint64_t object, uint64_t offset)
{
	return object + python->header_extra + offset;
}

static inline uint64_t python_member(struct python *python, uint64_t object, uint64_t offset)
{
	return python_word(python, python_place(python, object, offset));
}

/** Of the object's class, which is not read: reading a class reads strings, and must not lead to reading another.
 */
static inline bool python_has_flag(struct python *python, uint64_t object, uint64_t flag)
{
	uint64_t class = python_member(python, object, OBJECT_TYPE);
	return class && python_member(python, class, TYPE_CLASS_FLAGS) & flag;
}

/** An unsigned number of `size` bytes that lies within one word. */
static inline uint64_t python_number(struct python *python, uint64_t address, unsigned size)
{
	return low_bits(python_word(python, align_down(address, WORD)) >> address % WORD * 8, size * 8);
}

static inline uint64_t run_slot(const struct run *run, uint64_t index)
{
	return run->start + index * run->stride;
}

/** The object that names a slot; or 0. */
static inline uint64_t run_name(struct python *python, const struct run *run, uint64_t index)
{
	return run->names ? python_word(python, run->names + index * run->name_stride) : 0;
}

/** How many of its slots lie in the block. */
static inline uint64_t run_count_in(const struct run *run, uint64_t start, uint64_t end)
{
	if (!run->count || run->start < start || run->start >= end || end - run->start < WORD)
		return 0;
	return min_u64(run->count, (end - run->start - WORD) / run->stride + 1);
}

// versions.c

/** Finds the interpreter and chooses its layout. False if there is none, or with a warning if we cannot read it. */
bool python_identify(struct python *python);

// pools.c and blocks.c

void python_walk_pools(struct python *python);
/** Reports a block of a pool, and takes over from malloc the parts of the object in it. */
void python_add_block(struct python *python, uint64_t start, uint64_t end);
/** Takes over the blocks of malloc's that hold objects. */
void python_claim_large_objects(struct python *python);

// members.c

/** Finds the shape and the attributes of a class whose sizes are known. */
void python_read_members(struct python *python, struct class_info *class);
/** The name in a class's type object, or NULL. */
const char *python_name_in_c(struct python *python, uint64_t class);

// classes.c

/** NULL unless the object has a class. */
struct class_info *python_class_of(struct python *python, uint64_t object);
bool python_has_shape(struct python *python, uint64_t object, enum shape shape);

/** A count from which an object is never freed. */
#define IMMORTAL UINT32_C(0x80000000)
/** 0 if the word there is no reference count. */
uint32_t python_reference_count(struct python *python, uint64_t object);

/** What the caller of the allocator got: debug hooks, as in `-X dev`, put a header before it. */
uint64_t python_payload(struct python *python, uint64_t start);

/** Whether the block holds a live object. */
bool python_recognize(struct python *python, uint64_t start, uint64_t end, struct instance *ret);

// contents.c

const char *python_part_name(enum part part);
/** Replaces python->runs. Parts that form a chain, which may be of any length, are left out unless asked for. */
void python_find_runs(struct python *python, const struct instance *instance, bool with_chains);

// frames.c

void python_find_frames(struct python *python);
uint64_t python_frame_code(struct python *python, uint64_t frame);
/** The frame of a generator or coroutine, even if it has finished. */
uint64_t python_generator_frame(struct python *python, const struct instance *generator);
/** Appends the runs of a frame's variables and of its evaluation stack. */
void python_add_frame_runs(struct python *python, uint64_t frame, bool is_suspended, run_vector *ret);

// strings.c

enum { MAX_NAME = 200 };

/** A str's `enum str_state`, with the width of its characters in bits 2 to 4. */
unsigned python_string_state(struct python *python, uint64_t object);
/** Appends up to `limit` characters of a str. False if it is none. */
bool python_add_string(struct python *python, uint64_t object, size_t limit, struct text *ret);
/** The same as a string of the heap's pool; or NULL. */
const char *python_string(struct python *python, uint64_t object);

// dicts.c

struct run python_table_keys(struct python *python, uint64_t table);
/** Values that are kept apart from their keys, which the instances of a class share. */
struct run python_split_values(struct python *python, uint64_t values, uint64_t table);
/** The run of a dict's values, with its keys for their names. */
struct run python_dict_values(struct python *python, uint64_t dict);
/** The value under that key, which is sought only among a dict's first few thousand; or 0. */
uint64_t python_lookup(struct python *python, uint64_t dict, const char *key);

// literals.c

/** Appends the value as Python would write it, shortened. False for all but strings, numbers and constants. */
bool python_add_literal(struct python *python, uint64_t object, struct text *ret);

// references.c and names.c

void python_annotate(struct heap *heap, struct notes *notes);
/** For an object that has its index, and whose role is ROLE_OBJECT or above. */
struct instance python_instance(struct python *python, uint32_t object);

const char *python_name_reference(struct heap *heap, uint32_t object, uint64_t offset);
const char *python_name_element(struct heap *heap, uint32_t object, uint64_t offset);
void python_describe(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret);
