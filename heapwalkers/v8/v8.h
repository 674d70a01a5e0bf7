// What the files of the V8 walker share. v8.c has the account of how it works.
#pragma once

#include "heap/heaps.h"
#include "heapwalkers/v8/scopes.h"

enum { V8_PAGE = 256 << 10 };

enum v8_space { SPACE_NEW, SPACE_OLD, SPACE_CODE, SPACE_LARGE, SPACE_COUNT };

struct page {
	uint64_t start, end; // of its objects
	enum v8_space space;
	bool is_evacuated;       // the half of the new space that the last collection has left
	uint64_t *sure, *unsure; // bitmaps of the words at which reachable objects start; see trace.c
};

enum outside_kind { HELD_BY_HANDLE, HELD_BY_ISOLATE, HELD_BY_STACK };

/** A reference from outside the heap. */
struct outside_reference {
	uint64_t value;
	enum outside_kind kind;
	int thread;
};

struct v8 {
	struct heap *heap;
	struct v8_reader reader;
	VECTOR(struct page) pages;
	struct map pages_by_number; // one more than an index
	range_vector isolates;
	VECTOR(struct outside_reference) outside;
	u64_vector reached; // the addresses of the reachable objects

	// The rest is set while annotating.
	struct notes *notes;
	uint64_t *is_live;   // a bitmap of objects, as are the next two
	uint64_t *is_rooted; // a variable that is a root holds it, or lies in it
	uint64_t *is_hub;    // unrelated objects point at it, and none of them owns it
	uint32_t *owners;    // by object: one more than the object whose properties, elements or table it is
	u32_vector wrappers; // the objects that point outside the heap
	struct map roots, types, dotted_names;
};

// In the order in which they run.
void v8_find_pages(struct v8 *v8);
void v8_find_outside_references(struct v8 *v8);
/** False if the collector was moving objects. */
bool v8_trace(struct v8 *v8);
void v8_report_pages(struct v8 *v8);
void v8_note_types(struct v8 *v8);
void v8_note_variables(struct v8 *v8);
void v8_note_references(struct v8 *v8);
void v8_note_native_memory(struct v8 *v8);

/** The page on which an object can start at the address; or NULL. */
static inline struct page *v8_page_at(const struct v8 *v8, uint64_t address)
{
	uint64_t number = map_get(&v8->pages_by_number, address / V8_PAGE);
	struct page *page = number ? &v8->pages.items[number - 1] : NULL;
	return page && address >= page->start && address < page->end ? page : NULL;
}

/** The object that the value refers to, or NO_OBJECT. */
static inline uint32_t v8_index_of(const struct v8 *v8, uint64_t value)
{
	const struct heaps *heaps = v8->heap->all;
	uint32_t index = is_strong(value) ? heaps_object_at(heaps, value) : NO_OBJECT;
	bool is_ours = index != NO_OBJECT && block_heap(&heaps->objects, index) == v8->heap->id;
	return is_ours && block_start(&heaps->objects, index) == value - STRONG_TAG ? index : NO_OBJECT;
}

/** Its class is NULL if it is in another heap. */
static inline struct v8_object v8_object_at(struct v8 *v8, uint32_t index)
{
	const struct blocks *objects = &v8->heap->all->objects;
	return v8_object(&v8->reader,
	                 block_heap(objects, index) == v8->heap->id ? block_start(objects, index) + STRONG_TAG : 0);
}

static inline bool v8_is_borrowed(const struct v8 *v8, uint32_t target)
{
	return bitmap_get(v8->is_rooted, target) || bitmap_get(v8->is_hub, target);
}

/** Whether it is of the class that V8's source calls so. */
static inline bool v8_is_a(const struct v8 *v8, struct v8_object object, const char *name)
{
	return object.class && equal(v8->reader.schema.type_names[object.class->instance_type], name);
}

static inline const char *v8_type_name(const struct v8 *v8, uint32_t index)
{
	return v8->notes->types.items[v8->notes->type_of[index]].name;
}

// describe.c

const char *v8_name_reference(struct heap *heap, uint32_t index, uint64_t offset);
const char *v8_name_element(struct heap *heap, uint32_t index, uint64_t offset);
void v8_describe(struct heap *heap, uint32_t index, struct pool *pool, field_vector *ret);
