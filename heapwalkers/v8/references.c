// Notes the references between the heap's objects.
#include "heapwalkers/v8/v8.h"

static enum link_kind link_of(struct v8 *v8, uint32_t holder, struct v8_object object, uint32_t target)
{
	if (v8->owners[target] == holder + 1)
		return LINK_OWNING;
	if (v8_is_borrowed(v8, target) || object.class->shape == SHAPE_WEAK_CELL)
		return LINK_BORROWED;
	// A promise's own resolve and reject lead to it too, but the program knows it by its variable.
	bool is_from_resolver = object.class->shape == SHAPE_CONTEXT &&
	                        v8_is_a(v8, v8_object_at(v8, target), "JSPromise") &&
	                        !v8_scope_of(&v8->reader, object)->slot_count;
	return is_from_resolver ? LINK_PLAIN : LINK_COUNTED;
}

static bool points_outside(const struct v8_class *class)
{
	return class->shape == SHAPE_ARRAY_BUFFER || class->shape == SHAPE_WRAPPER ||
	       class->shape == SHAPE_FOREIGN ||
	       (class->shape == SHAPE_STRING && (class->instance_type & STRING_FORM_BITS) == STRING_EXTERNAL);
}

static void add_references(struct v8 *v8, uint32_t index, struct v8_object object)
{
	uint64_t end = v8_references_end(&v8->reader, object, block_size(&v8->heap->all->objects, index));
	for (uint64_t offset = 0; offset < end; offset += WORD) {
		uint32_t target = v8_index_of(v8, v8_word(&v8->reader, object, offset));
		if (target != NO_OBJECT && !v8_is_weak_field(object, offset))
			notes_add_link(v8->notes, index, offset, target, link_of(v8, index, object, target));
	}
	notes_set_precise(v8->notes, index);
}

void v8_note_references(struct v8 *v8)
{
	// From V8 13 a function finds its code through a table outside the heap, which we do not read.
	uint32_t code = notes_add_root(
		v8->notes, (struct root){.name = "compiled code", .kind = ROOT_RUNTIME, .rank = RANK_RAW});
	for (uint32_t index = 0; index < v8->heap->all->objects.count; index++) {
		struct v8_object object = v8_object_at(v8, index);
		if (!object.class)
			continue;
		if (object.class->shape == SHAPE_CODE && v8->reader.schema.major >= 13 &&
		    !bitmap_get(v8->is_live, index))
			notes_add_root_reference(v8->notes, code, NULL, index);
		if (points_outside(object.class))
			vector_push(&v8->wrappers, index);
		add_references(v8, index, object);
	}
}
