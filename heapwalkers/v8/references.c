// Notes the references between objects, and to the memory that they own outside the heap.
#include "heapwalkers/v8/v8.h"

/** Whether objects of that shape describe others, which share them and do not own them. */
static bool is_description(enum shape shape)
{
	return shape == SHAPE_MAP || shape == SHAPE_SHARED_FUNCTION || shape == SHAPE_SCOPE || shape == SHAPE_CODE;
}

static enum link_kind link_of(struct v8 *v8, uint32_t holder, struct v8_object object, uint32_t target)
{
	if (v8->owners[target] == holder + 1)
		return LINK_OWNING;
	bool is_borrowed = bitmap_get(v8->is_rooted, target) || bitmap_get(v8->is_hub, target) || object.class->shape == SHAPE_WEAK_CELL;
	return is_borrowed ? LINK_BORROWED : LINK_COUNTED;
}

/** Gives the object the block of another heap that its word at that offset points at. Returns it, or NO_OBJECT. */
static uint32_t own_block(struct v8 *v8, uint32_t index, struct v8_object object, uint64_t offset, const char *type)
{
	const struct heaps *heaps = v8->heap->all;
	uint64_t address = v8_word(&v8->reader, object, offset);
	uint32_t block = heaps_object_at(heaps, address);
	if (block == NO_OBJECT || heaps->objects.heaps[block] == v8->heap->id)
		return NO_OBJECT;
	// A block that the data only lies within may hold much else, and garbage may point at one that was reused.
	bool is_whole = block_address(&heaps->objects, block) == address && bitmap_get(v8->is_live, index);
	notes_add_link(v8->notes, index, offset, block, is_whole ? LINK_OWNING : LINK_PLAIN);
	if (is_whole)
		notes_set_type(v8->notes, block, notes_builtin_type(v8->notes, type));
	return is_whole ? block : NO_OBJECT;
}

static void add_outer_memory(struct v8 *v8, uint32_t index, struct v8_object object)
{
	uint32_t data = NO_OBJECT;
	if (object.class->shape == SHAPE_ARRAY_BUFFER) {
		data = own_block(v8, index, object, v8->reader.schema.backing_store, "ArrayBuffer data");
		own_block(v8, index, object, v8->reader.schema.backing_store + WORD, "ArrayBuffer record");
	} else if (object.class->shape == SHAPE_STRING && (object.class->instance_type & STRING_FORM_BITS) == STRING_EXTERNAL) {
		own_block(v8, index, object, STRING_DATA, "string record");
		if (object.class->size > STRING_SECOND)
			data = own_block(v8, index, object, STRING_SECOND, "string data");
	}
	if (data == NO_OBJECT)
		return;
	notes_set_precise(v8->notes, data);
	if (!heaps_is_mapping(v8->heap->all, data)) // V8 frees it with the object, whatever else points at it
		notes_set_collected(v8->notes, data);
}

static void add_references(struct v8 *v8, uint32_t index, struct v8_object object)
{
	struct reader holder = v8->reader.memory;
	uint64_t end = v8_references_end(&v8->reader, object, block_size(&v8->heap->all->objects, index));
	for (uint64_t offset = 0; offset < end; offset += WORD) {
		uint32_t target = v8_index_of(v8, read_u64(&holder, object.address + offset));
		if (target != NO_OBJECT && !v8_is_weak_field(object, offset))
			notes_add_link(v8->notes, index, offset, target, link_of(v8, index, object, target));
	}
	add_outer_memory(v8, index, object);
	if (object.class->shape != SHAPE_WRAPPER && object.class->shape != SHAPE_FOREIGN) // which point at C++ objects
		notes_set_precise(v8->notes, index);
}

void v8_note_references(struct v8 *v8)
{
	size_t count = v8->heap->all->objects.count;
	// From V8 13 a function finds its code through a table outside the heap, which we do not read.
	uint32_t code = notes_add_root(v8->notes, (struct root){"compiled code", ROOT_RUNTIME, RANK_RAW});
	for (uint32_t index = 0; index < count; index++) {
		struct v8_object object = v8_object_at(v8, index);
		if (object.class && is_description(object.class->shape))
			bitmap_set(v8->is_hub, index);
		if (has_shape(object, SHAPE_CODE) && v8->reader.schema.major >= 13 && !bitmap_get(v8->is_live, index))
			notes_add_root_reference(v8->notes, code, NULL, index);
	}
	for (uint32_t index = 0; index < count; index++) {
		struct v8_object object = v8_object_at(v8, index);
		if (object.class)
			add_references(v8, index, object);
	}
}
