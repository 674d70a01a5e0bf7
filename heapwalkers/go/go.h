// What the files of the Go walker share. go.c has the account of how it works.
#pragma once

#include "heap/heaps.h"
#include "heapwalkers/go/functions.h"
#include "heapwalkers/go/types.h"

enum { GO_PAGE = 8192, GO_ARENA = 64 << 20, LARGEST_WITHOUT_HEADER = 512, TINY_SIZE = 16 };

/** Offsets in the runtime's own structs, from their descriptors. */
struct go_layout {
	struct {
		uint64_t start, pages, free_index, count, allocated, class, state, object_size, specials;
		uint64_t large_type; // 0 before Go 1.22, which gave large objects a header with their type
		unsigned index_size;
	} span;
	struct {
		uint64_t size, status, id, context, self, system_call_sp, system_call_pc;
	} goroutine;
	uint64_t channel_element;
};

/** Pages that hold objects of one size. */
struct span {
	uint64_t start, end;
	uint64_t record;
	uint64_t object_size;
	bool has_pointers, is_large;
	uint8_t header; // the bytes before each object's value
};

struct goroutine {
	uint64_t start, end; // of its stack
	uint64_t record;
	unsigned status;
};

/** An object, as the runtime's own records describe it. */
struct go_object {
	uint32_t index;
	const struct span *span; // NULL if it is none of Go's, or a stack
	uint64_t address, size;  // of its value, with the rounding
};

/** A pointer in a global or on a stack. */
struct root_word {
	uint64_t slot; // 0 for a register
	uint32_t target;
	uint64_t place; // equal for the same variable of different calls
};

/** A pointer on a stack. Where no stack map calls it live, it may be left over from an object long freed. */
struct stack_word {
	struct root_word word;
	uint32_t stack; // the object
	enum link_kind link;
	struct go_type *leaf; // of the variable that DWARF puts there; or NULL
	uint64_t leaf_address;
};

struct go {
	struct heap *heap;
	struct reader reader;
	struct reader
		bitmap_reader; // an arena's bitmap lies far from its objects, and a reader remembers one extent
	struct go_binary binary;
	struct go_types types;
	struct go_layout layout;
	uint64_t span_list; // the address of mheap_.allspans
	VECTOR(struct span) spans;
	const struct span *recent_spans[1 << 14]; // by the low bits of a page's number
	struct map arenas; // before Go 1.22: the record of each 64 MiB, with its bitmap of pointers
	struct map masks;  // the bitmaps of types, by descriptor
	VECTOR(struct goroutine) goroutines; // by stack

	// The rest is set while annotating.
	struct notes *notes;
	struct go_type **type_of;          // by object
	uint64_t *is_goroutine, *is_stack; // bitmaps of objects: the runtime's record of one, and its stack
	u32_vector newly_typed;
	VECTOR(struct root_word) root_words;
	VECTOR(struct stack_word) unproven_words;
	u64_vector slots; // scratch space
	struct map roots, closures, stack_names, reference_names;
	struct inference *inference;
};

// spans.c

bool go_read_layout(struct go *go);
/** Reports the spans and their objects. False if the runtime's list of them is not found. */
bool go_walk_spans(struct go *go);

// objects.c

/** The object that holds the address. */
struct go_object go_object_at(struct go *go, uint64_t address);
struct go_object go_object(struct go *go, uint32_t index);
/** The size of the value in the object that the allocator gives for so many bytes. */
uint64_t go_rounded_size(const struct go *go, uint64_t size, bool has_pointers);
/** The address of the descriptor that the allocator recorded for the object; or 0. */
uint64_t go_header_of(struct go *go, const struct go_object *object);
/** Which of the value's first 64 words are pointers. */
uint64_t go_object_mask(struct go *go, const struct go_object *object);
/** Replaces *ret with the addresses of the object's pointers that are not nil. */
void go_find_pointers(struct go *go, const struct go_object *object, u64_vector *ret);

// follow.c

/** What the value at `address` points at, if it is of that type; or NULL. `address` is that of a whole leaf. */
struct go_type *go_target_type(struct go *go, struct go_type *leaf, uint64_t address);
/** Whether an object can have the type, with a pointer to such a value leading to `pointer` in it. */
bool go_can_be(struct go *go, const struct go_object *object, struct go_type *type, uint64_t pointer);
/** Gives the type to the object that the pointer leads into, if it has none yet and can have this one. */
bool go_give_type(struct go *go, uint64_t pointer, struct go_type *type);
/** Types what the word at `slot` points at. It lies in a leaf of that type, which starts at `address`. */
void go_follow_word(struct go *go, struct go_type *leaf, uint64_t address, uint64_t slot);
/** Types all that the newly typed objects lead to. */
void go_follow_types(struct go *go);

// closures.c

/** The type of the object, if it is a closure; else NULL. */
struct go_type *go_closure_type(struct go *go, const struct go_object *object);

// infer.c

/** Tries to type the target of the pointer at `slot`. Pointers with the same `place` are likely to be alike. */
void go_infer(struct go *go, uint64_t slot, uint64_t place);
/** The same for an object that nothing points at. */
void go_infer_object(struct go *go, uint32_t index);
/** Whether the value at `address` cannot be a leaf of that type, by what it points at. */
bool go_contradicts(struct go *go, struct go_type *leaf, uint64_t address);
void go_inference_free(struct inference *inference);

// Roots

void go_find_goroutines(struct go *go);
void go_note_goroutines(struct go *go);
/** Call it once the types of all other roots have been followed. */
void go_note_unproven_words(struct go *go);
/** Has the root keep the target, and its type be inferred later. */
void go_add_root_word(struct go *go, uint32_t root, const char *via, uint64_t slot, uint32_t target);
void go_note_globals(struct go *go);
void go_note_finalizers(struct go *go);

// describe.c

const char *go_name_reference(struct heap *heap, uint32_t object, uint64_t offset);
const char *go_name_element(struct heap *heap, uint32_t object, uint64_t offset);
void go_describe(struct heap *heap, uint32_t index, struct pool *pool, field_vector *ret);
