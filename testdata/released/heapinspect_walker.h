/*
 * The interface through which a plug-in tells heapinspect about the blocks of an allocator that it does not know:
 *
 *     cc -shared -fPIC -o pool.so pool.c
 *     heapinspect --walker ./pool.so -p PID
 *
 * A plug-in defines one walker, with HEAPINSPECT_WALKER(), and links with nothing. It runs inside heapinspect and
 * reads a snapshot, so the target's addresses are numbers and never pointers. The memory may be damaged, or caught
 * in the middle of a change: expect any read to fail, and give every loop a bound.
 *
 * A plug-in that works goes on working. Both structs only ever grow at their ends, and each says how large it is.
 */
#ifndef HEAPINSPECT_WALKER_H
#define HEAPINSPECT_WALKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises when this header gains something. heapinspect loads plug-ins of its own version and of earlier ones. */
#define HEAPINSPECT_WALKER_VERSION 1

/* The heap that is being walked. Pass it back to each call, and only until `walk` returns. Strings are copied. */
struct heapinspect_heap;

struct heapinspect_host {
	uint32_t size;      /* of this struct */
	uint32_t word_size; /* the target's: 4 or 8 */

	/* False unless every byte is in the snapshot. */
	bool (*read)(struct heapinspect_heap *heap, uint64_t address, void *ret, size_t size);
	/* A pointer or a size_t of the target; 0 if it cannot be read. */
	uint64_t (*read_word)(struct heapinspect_heap *heap, uint64_t address);
	/* False unless a terminated string of less than `size` bytes is there. */
	bool (*read_string)(struct heapinspect_heap *heap, uint64_t address, char *ret, size_t size);
	/* The address of a variable or function, by its name in the symbol table; 0 if there is none. */
	uint64_t (*find_symbol)(struct heapinspect_heap *heap, const char *name);

	/* These two need the target's debug information, and give -1 for what it does not describe. */
	int64_t (*size_of)(struct heapinspect_heap *heap, const char *type);
	int64_t (*offset_of)(struct heapinspect_heap *heap, const char *type, const char *member);

	/* Starts a row of the `heaps` view, to which the spaces that follow belong. Without it there is one row. */
	void (*begin_arena)(struct heapinspect_heap *heap, const char *name);
	/*
	 * Memory that the allocator manages. What is neither a block nor free in it counts as overhead, and is not
	 * searched for pointers. A malloc block that it overlaps stops being an object, so no byte counts twice.
	 */
	void (*add_space)(struct heapinspect_heap *heap, uint64_t start, uint64_t size);
	/*
	 * A block in use. It starts on a word, and lies in a space. With NULL for its type, it gets one from the
	 * pointers to it, as a malloc block does.
	 */
	void (*add_block)(struct heapinspect_heap *heap, uint64_t start, uint64_t size, const char *type);
	/* A free block, in a space. */
	void (*add_free)(struct heapinspect_heap *heap, uint64_t start, uint64_t size);
	/* The allocator's records in globals or mappings outside its spaces. Their pointers keep nothing alive. */
	void (*exclude)(struct heapinspect_heap *heap, uint64_t start, uint64_t size);

	/* A warning for the user, such as that the allocator is of an unknown version. */
	void (*warn)(struct heapinspect_heap *heap, const char *message);
	/* Damage at that address: a row of the `problems` view. */
	void (*report_problem)(struct heapinspect_heap *heap, uint64_t address, const char *detail);
};

/* A flag: the allocator replaces malloc() itself. */
#define HEAPINSPECT_SERVES_MALLOC 1U

struct heapinspect_walker {
	uint32_t version; /* HEAPINSPECT_WALKER_VERSION */
	uint32_t size;    /* of this struct */
	const char *name; /* for the `heap` column */
	/* Called once for each snapshot. Returns false if the process has no such heap. */
	bool (*walk)(const struct heapinspect_host *host, struct heapinspect_heap *heap);
	uint64_t flags;
};

__attribute__((visibility("default"))) extern const struct heapinspect_walker heapinspect_plugin;

#define HEAPINSPECT_WALKER(name, walk, flags)                                                                      \
	const struct heapinspect_walker heapinspect_plugin = {                                                     \
		HEAPINSPECT_WALKER_VERSION, sizeof(struct heapinspect_walker), name, walk, flags}

#ifdef __cplusplus
}
#endif

#endif
