// The interface between the analysis and the code that knows one allocator or runtime.
//
// All walkers go through the same phases together:
//   1. walk, in the order of their list: report spaces, blocks and free ranges.
//   2. A heap that lives in the blocks of an earlier one takes them over, and the objects get their indexes.
//   3. annotate: give any heap's objects types, precise references and roots (notes.h).
// Objects that no walker annotates are scanned conservatively and typed from DWARF.
//
// A heap whose blocks have owners also uses pools.h. In a process with such pools all phases may run a second time,
// on new heaps (late.h).
#pragma once

#include "debuginfo/program.h"
#include "heap/blocks.h"

struct heap;
struct notes;

/** A row of the `fields` view. Its strings must outlive the call: put them in the pool that is passed along. */
struct field {
	uint64_t offset;
	const char *name, *type, *value;
	uint64_t target; // the address that it points at; else 0
	unsigned depth;  // 0 for a field of the object itself, 1 for a part of the field before it, and so on
};

typedef VECTOR(struct field) field_vector;

/** Every function but `walk` may be NULL. Offsets count from an object's start, not from its address. */
struct heap_walker {
	const char *name; // the `heap` column

	bool is_malloc; // it serves malloc()
	/** Only precise references keep its objects alive, and those without any are garbage, not leaks. */
	bool is_collected;
	bool moves_objects; // so a copy that was made while the process ran cannot be read

	/** False if the process has no such heap. Finding that out must be cheap. */
	bool (*walk)(struct heap *heap);
	void (*annotate)(struct heap *heap, struct notes *notes);
	/** Frees heap->state. Called whatever `walk` returned. */
	void (*destroy)(struct heap *heap);

	/** The smallest request for which the allocator gives a block of this size. Without it, sizes are exact. */
	uint64_t (*smallest_request)(const struct heap *heap, uint64_t size);

	// These are asked about the objects to which this walker gave a type, in whichever heap.
	/** A name such as ".next" for the reference at that offset, which lasts as long as the heap; or NULL. */
	const char *(*name_reference)(struct heap *heap, uint32_t object, uint64_t offset);
	/** The same for the path to one object, where it may have an index or a key of the target's: "['id']". */
	const char *(*name_element)(struct heap *heap, uint32_t object, uint64_t offset);
	void (*describe)(struct heap *heap, uint32_t object, struct pool *pool, field_vector *ret);
};

/** An arena, a generation, or any other part of a heap that has a row in the `heaps` view. */
struct arena {
	const char *name;
	uint64_t system_bytes; // 0: the sum of its spaces
	uint64_t peak_bytes;   // 0 if unknown
	bool can_trim;         // whether the heap's `trimmable` ranges speak for it
	bool is_returned;      // given back to the system, which may not have taken its pages yet: no system bytes
};

/** Memory that a heap manages. What is neither a block nor free in it is overhead. */
struct space {
	uint64_t start, end;
	unsigned arena;
};

struct free_range {
	uint64_t start, end;
	uint64_t count; // of the free blocks in it
};

struct heap {
	const struct heap_walker *walker;
	const struct snapshot *snapshot;
	struct program *program;
	struct journal *journal;
	struct heaps *all; // while walking, it lists the heaps that were found before this one
	uint8_t id;        // its place in that list
	void *state;       // the walker's own
	struct pool pool;  // for the walker's strings

	VECTOR(struct arena) arenas;
	VECTOR(struct space) spaces;
	VECTOR(struct free_range) free_ranges;
	range_vector trimmable;  // what the allocator would give back to the system if it were asked to
	range_vector mappings;   // mapped files that its objects own, which become objects of the heap `mmap`
	range_vector excluded;   // its records outside its spaces, whose pointers keep nothing alive
	range_vector in_transit; // see heap_add_in_transit()
	range_vector code;       // the allocator's functions, whose locals say nothing of the program's types
	struct blocks blocks;    // until the objects have their indexes; sorted once `walk` has returned
	uint8_t header_size;     // bytes before each block that count for it, though no pointer to it leads there
	struct pool_set *pools;  // see pools.h; NULL if it has none
	uint16_t smallest_requests[1024]; // by span, as far as heaps_smallest_request() has been asked; else 0
};

/** Returns the arena's index. The name is copied. */
unsigned heap_add_arena(struct heap *heap, struct arena arena);

/** Every block of an earlier heap that overlaps the space stops being an object, so that no byte counts twice. */
void heap_add_space(struct heap *heap, unsigned arena, uint64_t start, uint64_t end);

/** A block in use, which starts on a word. The program knows it by its payload. Address order is fastest. */
static inline void heap_add_block(struct heap *heap, uint64_t start, uint64_t size, uint8_t payload_offset)
{
	if (start + size > start)
		blocks_add(&heap->blocks, &(struct block){.start = start,
		                                          .end = start + size,
		                                          .size = size,
		                                          .payload_offset = payload_offset,
		                                          .heap = heap->id});
}

/** One free block, or a run of `count`. */
void heap_add_free(struct heap *heap, uint64_t start, uint64_t size, uint64_t count);

/** Keeps the conservative scan from taking roots there. */
void heap_exclude(struct heap *heap, uint64_t start, uint64_t end);

/**
 * A thread was stopped while it took or gave back the blocks that overlap the range. Unless a root reaches them,
 * they and what they hold are unknown, not leaked.
 */
void heap_add_in_transit(struct heap *heap, uint64_t start, uint64_t end);

/** The walker names the module's objects and variables, so nobody need look for its DWARF. It may be NULL. */
void heap_explain_module(struct heap *heap, const struct module *module);

/** While walking: the block of an earlier heap that holds the address; or an empty range. */
struct range heap_outer_block(const struct heap *heap, uint64_t address);
