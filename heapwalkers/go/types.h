// Go's types, read from the descriptors that the runtime keeps for reflection, which no flag strips.
//
// The storage behind a slice, a map or a channel gets types of our own making (storage.c), so that every object has
// one type, and following a pointer is the same for all.
#pragma once

#include "heapwalkers/go/binary.h"

/** Up to GO_UNSAFE_POINTER these are reflect.Kind. */
enum go_kind {
	GO_BOOL = 1,
	GO_INT,
	GO_INT64 = 6,
	GO_UINT8 = 8,
	GO_UINTPTR = 12,
	GO_FLOAT32,
	GO_FLOAT64,
	GO_ARRAY = 17,
	GO_CHAN,
	GO_FUNC,
	GO_INTERFACE,
	GO_MAP,
	GO_POINTER,
	GO_SLICE,
	GO_STRING,
	GO_STRUCT,
	GO_UNSAFE_POINTER,
	GO_ELEMENTS,      // as many of its element as fit in the object
	GO_MAP_DIRECTORY, // a pointer to a map's tables, or else to its only group, which is its element
};

struct go_field {
	const char *name; // "" if paths leave it out
	uint64_t offset;
	struct go_type *type;
};

/** A value that is no struct and no array, in a larger one. */
struct go_leaf {
	struct go_type *type; // NULL in padding
	uint64_t offset;
};

struct go_type {
	const char *name;
	enum go_kind kind;
	uint64_t size, pointer_bytes; // the latter up to the end of its last pointer
	uint64_t descriptor;          // its address; 0 if it has none
	bool is_storage;              // behind a slice, a map or a channel
	bool is_open;                 // its objects may be larger, with more pointers

	// These are read on first use, by go_complete().
	bool is_complete;
	struct go_type *element; // what it points at or is an array of; for a map, a bucket or a group
	struct go_field *fields; // by offset
	size_t field_count;
	struct origin origin; // of a type that only DWARF describes

	// What was derived from it.
	struct go_type *elements, *storage;
	struct go_type *container; // the map type for a bucket, and the channel type for any other
	struct go_leaf *word_leaves;
	uint64_t mask;
	uint32_t noted_as;
};

struct go_descriptor {
	uint64_t address, size;
	enum go_kind kind;
	bool has_pointers;
};

struct go_types {
	const struct go_binary *binary;
	VECTOR(struct go_descriptor) all; // those in the binary, by address
	struct map by_address, by_entry;
	struct go_type *text, *bytes; // of the object behind a string, and a []byte
};

/** Lists the descriptors. */
void go_types_init(struct go_types *types, const struct go_binary *binary);
void go_types_free(struct go_types *types);

/** The type whose descriptor is at the address; or NULL. */
struct go_type *go_type_at(struct go_types *types, uint64_t address);
/** The type of the value in an interface, by the interface's first word; or NULL. */
struct go_type *go_dynamic_type(struct go_types *types, uint64_t word);
/** The struct of that name; or NULL. */
struct go_type *go_find_struct(struct go_types *types, const char *name);
/** Returns its argument. */
struct go_type *go_complete(struct go_types *types, struct go_type *type);
/** Of the struct's field; NULL if it has none of that name. */
const struct go_field *go_find_field(struct go_types *types, struct go_type *type, const char *name);

/** The leaf that holds that byte of a value. If `path` is not NULL, it gets the way there, such as ".rows[].id". */
struct go_leaf go_leaf_at(struct go_types *types, struct go_type *type, uint64_t offset, struct text *path);
/** The same without a path, and quicker, for the offset of a word. */
struct go_leaf go_word_leaf(struct go_types *types, struct go_type *type, uint64_t offset);
/** Which of its first 64 words the collector takes for pointers. */
uint64_t go_mask(struct go_types *types, struct go_type *type);

/** Whether an interface holds a value of the type itself, and not a pointer to it. */
static inline bool go_is_pointer_shaped(const struct go_type *type)
{
	return type->size == WORD && type->pointer_bytes;
}

// storage.c

struct go_type *go_new_type(struct go_types *types, struct go_type model);
struct go_type *go_pointer_to(struct go_types *types, struct go_type *target);
/** The type of a slice's array. */
struct go_type *go_elements(struct go_types *types, struct go_type *element);
/** The type of the record that a map or a channel points at; NULL if its contents are not known. */
struct go_type *go_storage(struct go_types *types, struct go_type *type);
/** If the complete struct is a bucket or a group of a map, names it and its fields as a programmer knows them. */
void go_adapt_bucket(struct go_types *types, struct go_type *type);
/** Whether the element of a slice, or the values in a bucket or a group, are structs. */
bool go_stores_structs(struct go_types *types, struct go_type *element);
/** Where the key is of the entry at that offset of such a struct. */
struct go_leaf go_map_key(struct go_types *types, struct go_type *bucket, uint64_t offset);
/** The name of such a struct, by the compiler's; NULL for any other. */
const char *go_bucket_name(struct go_types *types, const char *name);

// dwarf.c

/** The type of the variable whose entry is there; or NULL. */
struct go_type *go_variable_type(struct go_types *types, struct origin variable);
void go_complete_from_dwarf(struct go_types *types, struct go_type *type);

/** A variable on the stack, or one of the pieces into which the compiler broke it up. */
struct go_local {
	const char *name;
	struct go_type *type;
	int64_t start, end; // from the end of the frame
	uint64_t offset;    // of the piece in the variable
};

typedef VECTOR(struct go_local) go_local_vector;

/** Appends those of the frame that is at the instruction. Without DWARF there are none. */
void go_find_locals(struct go_types *types, uint64_t pc, go_local_vector *ret);

typedef VECTOR(struct go_field) go_field_vector;

/**
 * Appends the variables that the function at that entry may have captured. Up to Go 1.22 DWARF does not say which
 * those are, nor where they lie: the offsets are then 0.
 */
void go_find_captured(struct go_types *types, uint64_t entry, go_field_vector *ret);
