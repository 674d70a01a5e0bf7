// All heaps of a process, and one table of their objects in address order.
#pragma once

#include "base/bitmap.h"
#include "heap/address_index.h"
#include "heap/areas.h"
#include "heap/notes.h"
#include "heap/unread.h"

/** Leaves room for the roots, which share the objects' 31-bit indexes. */
#define MAX_OBJECTS UINT32_C(0x70000000)

struct heaps {
	const struct snapshot *snapshot;
	struct program *program;
	const struct late_pools *late; // what an earlier round found (late.h); NULL in the first

	VECTOR(struct heap *) list; // those that were found, and last the heap `mmap` of unclaimed mappings
	range_vector spaces;        // of all but that last one, sorted and merged
	range_vector excluded;      // likewise
	range_vector unclaimed;     // the mappings that are the objects of that last heap
	area_vector areas;          // the rest of the address space

	VECTOR(struct unread_runtime) unread; // each has a root of its name
	struct map explained_modules;         // a set; see heap_explain_module()

	struct blocks objects;
	struct address_index index;
	struct notes notes;
};

/** Runs the walkers, whose list ends with NULL. On success the caller owns *ret. */
struct error *heaps_walk(struct program *program, const struct heap_walker *const *walkers, struct heaps **ret);
void heaps_destroy(struct heaps *heaps);

/** Whether more would be known if the module had DWARF with types. It may be NULL. Needs program_index(). */
static inline bool heaps_lack_types_of(const struct heaps *heaps, const struct module *module)
{
	return module && !module->has_types && !map_get(&heaps->explained_modules, (uintptr_t)module);
}

/** The object that holds the address, or NO_OBJECT. */
static inline uint32_t heaps_object_at(const struct heaps *heaps, uint64_t address)
{
	return address_index_find(&heaps->index, address);
}

static inline struct heap *heaps_heap_of(const struct heaps *heaps, uint32_t object)
{
	return heaps->list.items[block_heap(&heaps->objects, object)];
}

/** Whether only precise references keep the object alive. */
static inline bool heaps_is_collected(const struct heaps *heaps, uint32_t object)
{
	return heaps_heap_of(heaps, object)->walker->is_collected ||
	       (heaps->notes.is_collected && bitmap_get(heaps->notes.is_collected, object));
}

/** Whether the object is a mapping that no heap claims. */
static inline bool heaps_is_mapping(const struct heaps *heaps, uint32_t object)
{
	return block_heap(&heaps->objects, object) == heaps->list.count - 1;
}

/** The fewest bytes that the program can have asked for, to get the object. */
static inline uint64_t heaps_smallest_request(const struct heaps *heaps, uint32_t object)
{
	struct heap *heap = heaps_heap_of(heaps, object);
	uint64_t span = block_span(&heaps->objects, object);
	if (!heap->walker->smallest_request)
		return span;
	if (span >= LENGTH(heap->smallest_requests))
		return heap->walker->smallest_request(heap, span);
	uint16_t known = __atomic_load_n(&heap->smallest_requests[span], __ATOMIC_RELAXED);
	if (!known)
		__atomic_store_n(&heap->smallest_requests[span], known = heap->walker->smallest_request(heap, span),
		                 __ATOMIC_RELAXED);
	return known;
}
