// What JavaScript's objects own outside the heap: a Buffer's bytes, and the C++ object behind a socket or a stream.
//
// Such a C++ object also points at its environment, its allocator and its neighbours in lists, through which the
// first wrapper would come to own all of Node.js. So we go a few steps down from the wrappers. At each step a
// pointer is only borrowed if it leads into the middle of a block, to a block that has an owner, or to one that
// several point at.
#include "heapwalkers/v8/v8.h"

enum { STEPS_DOWN = 3, LONGEST_SCAN = 1024, FEWEST_SHARERS = 3, LARGEST_RECORD = 128 };

struct native_pointer {
	uint32_t holder, target;
	uint64_t slot;
};

struct descent {
	struct v8 *v8;
	uint64_t *has_owner;
	u32_vector records, wrapped; // the blocks of the next step: below Buffers and strings, and below wrappers
};

/** The block of another heap that the word points into; or NO_OBJECT. */
static uint32_t block_at(struct v8 *v8, uint64_t slot)
{
	const struct heaps *heaps = v8->heap->all;
	uint32_t block = heaps_object_at(heaps, read_u64(&v8->reader.memory, slot));
	return block != NO_OBJECT && block_heap(&heaps->objects, block) != v8->heap->id ? block : NO_OBJECT;
}

static bool points_at_start(struct v8 *v8, uint64_t slot, uint32_t block)
{
	return block_address(&v8->heap->all->objects, block) == read_u64(&v8->reader.memory, slot);
}

/** Notes the object's pointer at that offset. Returns the block if the object owns all of it; else NO_OBJECT. */
static uint32_t own(struct v8 *v8, uint32_t index, uint64_t offset, const char *type)
{
	uint64_t slot = block_start(&v8->heap->all->objects, index) + offset;
	uint32_t block = block_at(v8, slot);
	// Garbage may point at a block that was reused.
	bool is_whole = block != NO_OBJECT && points_at_start(v8, slot, block) && bitmap_get(v8->is_live, index);
	notes_add_link(v8->notes, index, offset, block, is_whole && type ? LINK_OWNING : LINK_PLAIN);
	if (is_whole && type)
		notes_set_type(v8->notes, block, notes_builtin_type(v8->notes, type));
	return is_whole ? block : NO_OBJECT;
}

static void own_data(struct descent *descent, uint32_t index, uint64_t offset, const char *type)
{
	struct v8 *v8 = descent->v8;
	uint32_t data = own(v8, index, offset, type);
	if (data == NO_OBJECT)
		return;
	bitmap_set(descent->has_owner, data);
	notes_set_precise(v8->notes, data);
	if (!heaps_is_mapping(v8->heap->all, data)) // V8 frees it with the object, whatever else points at it
		notes_set_collected(v8->notes, data);
}

static void own_record(struct descent *descent, uint32_t index, uint64_t offset, const char *type)
{
	uint32_t record = own(descent->v8, index, offset, type);
	if (record != NO_OBJECT && bitmap_claim(descent->has_owner, record))
		vector_push(type ? &descent->records : &descent->wrapped, record);
}

static void add_object(struct descent *descent, uint32_t index, struct v8_object object)
{
	const struct v8_class *class = object.class;
	uint32_t backing_store = descent->v8->reader.schema.backing_store;
	if (class->shape == SHAPE_ARRAY_BUFFER) {
		own_data(descent, index, backing_store, "ArrayBuffer data");
		own_record(descent, index, backing_store + WORD, "ArrayBuffer record");
	} else if (class->shape == SHAPE_STRING && (class->instance_type & STRING_FORM_BITS) == STRING_EXTERNAL) {
		own_record(descent, index, STRING_DATA, "string record");
		if (class->size > STRING_SECOND)
			own_data(descent, index, STRING_SECOND, "string data");
	} else if (class->shape == SHAPE_WRAPPER || class->shape == SHAPE_FOREIGN) {
		for (uint64_t offset = WORD; offset < class->size; offset += WORD)
			own_record(descent, index, offset, NULL);
	}
}

static struct range scanned_part(const struct v8 *v8, uint32_t block)
{
	const struct blocks *objects = &v8->heap->all->objects;
	return (struct range){block_start(objects, block),
	                      block_start(objects, block) +
	                              align_down(min_u64(block_span(objects, block), LONGEST_SCAN), WORD)};
}

/** Replaces the blocks with those that they own, which are no larger than the limit. */
static void step_down(struct descent *descent, u32_vector *blocks, uint64_t largest)
{
	struct v8 *v8 = descent->v8;
	u32_vector holders = *blocks;
	*blocks = (u32_vector){0};
	AUTO_MAP sharers = {0};
	VECTOR(struct native_pointer) pointers = {0};
	vector_each(holder, &holders) {
		struct range part = scanned_part(v8, *holder);
		for (uint64_t slot = part.start; slot < part.end; slot += WORD) {
			uint32_t target = block_at(v8, slot);
			if (target == NO_OBJECT || heaps_is_collected(v8->heap->all, target))
				continue;
			map_put(&sharers, target, map_get(&sharers, target) + 1);
			vector_push(&pointers,
			            (struct native_pointer){.holder = *holder, .target = target, .slot = slot});
		}
	}
	vector_each(pointer, &pointers) {
		if (map_get(&sharers, pointer->target) < FEWEST_SHARERS &&
		    block_size(&v8->heap->all->objects, pointer->target) <= largest &&
		    points_at_start(v8, pointer->slot, pointer->target) &&
		    bitmap_claim(descent->has_owner, pointer->target))
			vector_push(blocks, pointer->target);
		else
			notes_add_link(v8->notes, pointer->holder,
			               pointer->slot - block_start(&v8->heap->all->objects, pointer->holder),
			               pointer->target, LINK_BORROWED);
	}
	vector_free(&pointers);
	vector_free(&holders);
}

// A page's header points at the collector's records about it.
static void add_page_records(struct v8 *v8)
{
	enum { POINTERS_END = 320 };
	uint32_t root = notes_add_root(v8->notes,
	                               (struct root){.name = "V8 pages", .kind = ROOT_RUNTIME, .rank = RANK_RAW});
	vector_each(page, &v8->pages) {
		uint64_t header = align_down(page->start, V8_PAGE);
		for (uint64_t slot = header; slot < min_u64(page->start, header + POINTERS_END); slot += WORD)
			notes_add_root_reference(v8->notes, root, NULL, block_at(v8, slot));
	}
}

void v8_note_native_memory(struct v8 *v8)
{
	size_t count = v8->heap->all->objects.count;
	struct descent descent = {.v8 = v8, .has_owner = bitmap_new(count)};
	vector_each(isolate, &v8->isolates) {
		uint32_t block = heaps_object_at(v8->heap->all, isolate->start);
		if (block != NO_OBJECT)
			bitmap_set(descent.has_owner, block);
	}
	vector_each(index, &v8->wrappers)
		add_object(&descent, *index, v8_object_at(v8, *index));
	// A Buffer's records are few and small, so any other pointer in them is a stale word.
	for (int step = 1; step <= STEPS_DOWN; step++) {
		step_down(&descent, &descent.records, step < STEPS_DOWN ? LARGEST_RECORD : 0);
		step_down(&descent, &descent.wrapped, UINT64_MAX);
	}
	add_page_records(v8);
	vector_free(&descent.records);
	vector_free(&descent.wrapped);
	free(descent.has_owner);
}
