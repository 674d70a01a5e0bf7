// Types objects by the declarations of the pointers that lead to them.
//
// A pointer may lead to a field or an element as well as to a whole object. So it gives its type only to an object
// whose size and bitmap of pointers are what the allocator would make for that type.
#include "heapwalkers/common/object_queue.h"
#include "heapwalkers/go/go.h"

struct go_type *go_target_type(struct go *go, struct go_type *leaf, uint64_t address)
{
	enum { DEEPEST_WRAPPER = 4 };
	struct go_types *types = &go->types;
	for (int i = 0; leaf && leaf->kind == GO_INTERFACE && i < DEEPEST_WRAPPER; i++) {
		leaf = go_dynamic_type(types, read_u64(&go->reader, address));
		if (!leaf || !go_is_pointer_shaped(leaf))
			return leaf;
		leaf = go_word_leaf(types, leaf, 0).type;
		address += WORD;
	}
	switch (leaf ? go_complete(types, leaf)->kind : 0) {
	case GO_POINTER:
		return leaf->element;
	case GO_SLICE:
		return go_elements(types, leaf->element);
	case GO_STRING:
		return types->text;
	case GO_MAP:
	case GO_CHAN:
		return go_storage(types, leaf);
	case GO_MAP_DIRECTORY: // the number of tables follows
		return read_u64(&go->reader, address + WORD) ? leaf->storage : leaf->element;
	case GO_FUNC: {
		struct go_object closure = go_object_at(go, read_u64(&go->reader, address));
		return closure.span ? go_closure_type(go, &closure) : NULL;
	}
	default:
		return NULL;
	}
}

bool go_can_be(struct go *go, const struct go_object *object, struct go_type *type, uint64_t pointer)
{
	bool has_pointers = object->span->has_pointers, is_array = type->kind == GO_ELEMENTS;
	uint64_t depth = pointer - object->address;
	if (type->is_open)
		return !depth && type->size <= object->size;
	if (has_pointers != (type->pointer_bytes != 0) || !type->size || type->size > object->size)
		return false;
	if (!has_pointers && object->size == TINY_SIZE) // small values without pointers share such an object
		return true;
	if (is_array ? depth % type->size : depth || go_rounded_size(go, type->size, has_pointers) != object->size)
		return false;
	// The bitmap of an array is clear behind its last element, and a header's repeats behind a single value.
	uint64_t words = (is_array ? depth + type->size : type->size) / WORD;
	uint64_t differing = has_pointers ? go_object_mask(go, object) ^ go_mask(&go->types, type) : 0;
	return !low_bits(differing, min_u64(is_array || object->span->header ? words : 64, 64));
}

bool go_give_type(struct go *go, uint64_t pointer, struct go_type *type)
{
	uint32_t index = type ? heaps_object_at(go->heap->all, pointer) : NO_OBJECT;
	if (index == NO_OBJECT || go->type_of[index])
		return false;
	struct go_object object = go_object(go, index);
	if (!object.span || !go_can_be(go, &object, type, pointer))
		return false;
	go->type_of[index] = type;
	if (object.span->has_pointers)
		vector_push(&go->newly_typed, index);
	return true;
}

void go_follow_word(struct go *go, struct go_type *leaf, uint64_t address, uint64_t slot)
{
	if (leaf && slot == address + (leaf->kind == GO_INTERFACE ? WORD : 0))
		go_give_type(go, read_u64(&go->reader, slot), go_target_type(go, leaf, address));
}

void go_follow_types(struct go *go)
{
	for (struct object_queue queue = {.objects = &go->newly_typed}; object_queue_next(&queue, go->heap->all);) {
		struct go_object object = go_object(go, queue.object);
		go_find_pointers(go, &object, &go->slots);
		vector_each(slot, &go->slots) {
			struct go_leaf leaf =
				go_word_leaf(&go->types, go->type_of[object.index], *slot - object.address);
			go_follow_word(go, leaf.type, object.address + leaf.offset, *slot);
		}
	}
}
