// The names of references, and the rows of the `fields` view.
#include "heapwalkers/common/fields.h"
#include "heapwalkers/go/go.h"

#include <inttypes.h>

const char *go_name_reference(struct heap *heap, uint32_t object, uint64_t offset)
{
	struct go *go = heap->state;
	if (block_heap(&heap->all->objects, object) != heap->id)
		return NULL;
	struct go_type *type = go->type_of[object];
	uint64_t slot = block_start(&heap->all->objects, object) + offset;
	if (!type) {
		const char *name = map_get_pointer(&go->stack_names, slot);
		return name || go_object(go, object).span ? name : offset ? "[]" : "";
	}
	offset = slot - block_address(&heap->all->objects, object);
	if (type->kind == GO_ELEMENTS)
		offset %= type->size;
	uint64_t key = hash_pair((uintptr_t)type, offset);
	const char *name = map_get_pointer(&go->reference_names, key);
	if (name)
		return name;
	AUTO_TEXT path = {0};
	if (!go_leaf_at(&go->types, type, offset, &path).type)
		return !type->is_storage ? NULL : ends_with(type->name, " entries") ? "[]" : "";
	name = pool_intern(&heap->pool, text_string(&path));
	map_put_pointer(&go->reference_names, key, name);
	return name;
}

static const char *quoted(struct go *go, uint64_t address, uint64_t length, struct pool *pool)
{
	char text[LONGEST_VALUE + 1] = "";
	program_read(go->binary.program, address, text, min_u64(length, LONGEST_VALUE + 1));
	text[utf8_start(text, LONGEST_VALUE)] = '\0';
	return pool_format(pool, "\"%s%s\"", text, strlen(text) < length ? "..." : "");
}

static void set_value(struct go *go, const struct go_type *type, uint64_t address, struct pool *pool,
                      struct field *row)
{
	uint64_t bits = read_unsigned(&go->reader, address, min_u64(type->size, WORD)),
		 second = read_u64(&go->reader, address + WORD);
	row->target = type->kind == GO_INTERFACE ? second : type->kind > GO_ARRAY ? bits : 0;
	if (type->kind == GO_BOOL) {
		row->value = bits ? "true" : "false";
	} else if (type->kind <= GO_INT64) {
		row->value = pool_format(pool, "%" PRId64, sign_extend(bits, 8 * type->size));
	} else if (type->kind <= GO_UINTPTR) {
		row->value = pool_format(pool, "%" PRIu64, bits);
	} else if (type->kind <= GO_FLOAT64) {
		float narrow;
		memcpy(&narrow, &bits, sizeof narrow);
		row->value = pool_format(pool, "%g", type->kind == GO_FLOAT32 ? narrow : as_double(bits));
	} else if (type->kind == GO_STRING) {
		row->value = quoted(go, bits, second, pool);
	} else if (type->kind > GO_ARRAY && !bits) {
		row->value = "nil";
	} else if (type->kind == GO_SLICE) {
		row->value = pool_format(pool, "%#" PRIx64 ", len %" PRIu64 ", cap %" PRIu64, bits, second,
		                         read_u64(&go->reader, address + 2 * (uint64_t)WORD));
	} else if (type->kind == GO_MAP || type->kind == GO_CHAN) {
		row->value = pool_format(pool, "%#" PRIx64 ", len %" PRIu64, bits, read_u64(&go->reader, bits));
	} else if (type->kind == GO_INTERFACE) {
		const struct go_type *dynamic = go_dynamic_type(&go->types, bits);
		row->value = pool_format(pool, "%#" PRIx64 " (%s)", second, dynamic ? dynamic->name : "?");
	} else if (type->kind > GO_ARRAY) {
		row->value = pool_format(pool, "%#" PRIx64, bits);
	}
}

/** The key of the entry of a map in which the object's word at that offset lies; NULL unless it is a string or a
 * number. */
static const char *key_at(struct go *go, struct go_type *bucket, uint64_t address, uint64_t offset)
{
	struct go_leaf key = go_map_key(&go->types, bucket, offset % bucket->size);
	struct field row = {0};
	if (key.type && (key.type->kind <= GO_FLOAT64 || key.type->kind == GO_STRING))
		set_value(go, key.type, address + offset - offset % bucket->size + key.offset, &go->heap->pool,
		          &row);
	return row.value;
}

const char *go_name_element(struct heap *heap, uint32_t object, uint64_t offset)
{
	struct go *go = heap->state;
	struct go_type *type = go->type_of[object];
	const char *name = go_name_reference(heap, object, offset);
	if (!type || !starts_with(name, "[]"))
		return name;
	uint64_t address = block_address(&heap->all->objects, object);
	offset -= address - block_start(&heap->all->objects, object);
	struct go_type *element = type->kind == GO_ELEMENTS ? type->element : type;
	if (type->kind == GO_ELEMENTS && !element->is_storage)
		return pool_format(&heap->pool, "[%" PRIu64 "]%s", offset / type->size, name + strlen("[]"));
	const char *key = element->is_storage ? key_at(go, element, address, offset) : NULL;
	return key ? pool_format(&heap->pool, "[%s]%s", key, name + strlen("[]")) : name;
}

/** For a stack, a closure or an object without a type: the words that point at objects. */
static void describe_pointers(struct go *go, uint32_t object, struct pool *pool, field_vector *ret)
{
	const struct blocks *objects = &go->heap->all->objects;
	struct go_object holder = go_object(go, object);
	uint64_t start = block_start(objects, object);
	go->slots.count = 0;
	if (holder.span)
		go_find_pointers(go, &holder, &go->slots);
	for (uint64_t slot = start; bitmap_get(go->is_stack, object) && slot < block_end(objects, object);
	     slot += WORD)
		if (map_get(&go->stack_names, slot))
			vector_push(&go->slots, slot);
	vector_each(slot, &go->slots) {
		if (ret->count == MAX_FIELD_ROWS)
			return;
		uint32_t target = heaps_object_at(go->heap->all, read_u64(&go->reader, *slot));
		if (target == NO_OBJECT)
			continue;
		const char *name = go_name_reference(go->heap, object, *slot - start);
		const struct go_type *type = go->type_of[target];
		uint64_t address = block_address(objects, target);
		vector_push(ret, (struct field){.offset = *slot - start,
		                                .name = starts_with(name, ".") ? name + 1 : NULL,
		                                .type = type ? pool_format(pool, "*%s", type->name) : NULL,
		                                .value = pool_format(pool, "%#" PRIx64, address),
		                                .target = address});
	}
}

void go_describe(struct heap *heap, uint32_t index, struct pool *pool, field_vector *ret)
{
	struct go *go = heap->state;
	struct go_object object = go_object(go, index);
	struct go_type *type = go->type_of[index];
	if (!type || type->is_open) {
		describe_pointers(go, index, pool, ret);
		return;
	}
	if (type->kind == GO_ELEMENTS && type->element->kind == GO_UINT8) {
		uint64_t length = object.size;
		while (length && !read_u8(&go->reader, object.address + length - 1) &&
		       object.size - length < SMALLEST_PAGE)
			length--;
		vector_push(ret, (struct field){.offset = 0,
		                                .name = "[]",
		                                .type = type->name,
		                                .value = quoted(go, object.address, length, pool)});
		return;
	}
	uint64_t size = type->kind == GO_ELEMENTS ? object.size - object.size % type->size
	                                          : min_u64(type->size, object.size);
	for (uint64_t offset = 0; offset < size;) {
		if (ret->count == MAX_FIELD_ROWS) {
			vector_push(ret, (struct field){.offset = offset,
			                                .name = pool_format(pool, "(%s more)",
			                                                    human_size(size - offset).text)});
			return;
		}
		AUTO_TEXT path = {0};
		struct go_leaf leaf = go_leaf_at(&go->types, type, offset, &path);
		if (!leaf.type) {
			offset++;
			continue;
		}
		const char *name = text_string(&path);
		set_value(go, leaf.type, object.address + leaf.offset, pool,
		          vector_push(ret, (struct field){.offset = leaf.offset,
		                                          .name = pool_intern(pool, name + (*name == '.')),
		                                          .type = leaf.type->name}));
		offset = leaf.offset + leaf.type->size;
	}
}
