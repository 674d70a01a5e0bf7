// Types for the storage behind slices, maps and channels, which has few descriptors or none.
//
// Up to Go 1.23 a map is a header and an array of buckets, each with eight keys, eight values and a pointer to a
// further bucket. From 1.24 the header leads to a directory of tables, each with an array of groups of eight
// entries. The header of a small map points at its only group.
#include "heapwalkers/go/types.h"

enum { MAP_SIZE = 48, MAP_STORAGE = 16, MAP_OLD_BUCKETS = 24, MAP_EXTRA = 40, TABLE_SIZE = 32, TABLE_GROUPS = 16 };
enum { CHANNEL_BUFFER = 16, SLICE_SIZE = 24 };

struct go_type *go_new_type(struct go_types *types, struct go_type model)
{
	model.is_complete = true;
	return pool_copy(types->binary->pool, &model, sizeof model);
}

struct go_type *go_elements(struct go_types *types, struct go_type *element)
{
	if (!element || !element->size)
		return NULL;
	if (!element->elements) {
		const char *name = element->is_storage ? element->name
		                                       : pool_format(types->binary->pool, "[]%s", element->name);
		element->elements = go_new_type(types, (struct go_type){.name = name,
		                                                        .kind = GO_ELEMENTS,
		                                                        .size = element->size,
		                                                        .pointer_bytes = element->pointer_bytes,
		                                                        .is_storage = true,
		                                                        .element = element});
	}
	return element->elements;
}

struct go_type *go_pointer_to(struct go_types *types, struct go_type *target)
{
	return go_new_type(types, (struct go_type){.name = "pointer",
	                                           .kind = GO_POINTER,
	                                           .size = WORD,
	                                           .pointer_bytes = WORD,
	                                           .element = target});
}

/** Its fields are pointers. */
static struct go_type *new_record(struct go_types *types, const char *name, uint64_t size,
                                  const struct go_field *fields, size_t count)
{
	return go_new_type(
		types, (struct go_type){.name = name,
	                                .kind = GO_STRUCT,
	                                .size = size,
	                                .pointer_bytes = fields[count - 1].offset + WORD,
	                                .is_storage = true,
	                                .fields = pool_copy(types->binary->pool, fields, count * sizeof *fields),
	                                .field_count = count});
}

const char *go_bucket_name(struct go_types *types, const char *name)
{
	if (!starts_with(name, "map.bucket[") && !starts_with(name, "map.group["))
		return NULL;
	return pool_format(types->binary->pool, "map%s entries", strchr(name, '['));
}

/** A group's array of entries, as a copy whose fields have our names. */
static struct go_type *adapt_slots(struct go_types *types, struct go_type *array)
{
	struct go_type *entry = array->kind == GO_ARRAY ? go_complete(types, array)->element : NULL;
	if (!entry || entry->is_storage || go_complete(types, entry)->field_count != 2)
		return array;
	struct go_field fields[] = {{"(key)", entry->fields[0].offset, entry->fields[0].type},
	                            {"[]", entry->fields[1].offset, entry->fields[1].type}};
	return go_new_type(types,
	                   (struct go_type){.name = array->name,
	                                    .kind = GO_ARRAY,
	                                    .size = array->size,
	                                    .pointer_bytes = array->pointer_bytes,
	                                    .element = new_record(types, entry->name, entry->size, fields, 2)});
}

void go_adapt_bucket(struct go_types *types, struct go_type *type)
{
	for (size_t i = 0; type->is_storage && i < type->field_count; i++) {
		struct go_field *field = &type->fields[i];
		if (equal(field->name, "slots"))
			field->type = adapt_slots(types, field->type);
		if (equal(field->name, "overflow") && field->type->pointer_bytes)
			field->type = go_pointer_to(types, type);
		field->name = equal(field->name, "keys") ? "(key)" : equal(field->name, "elems") ? "[]" : "";
	}
}

bool go_stores_structs(struct go_types *types, struct go_type *element)
{
	if (!element->is_storage || !go_complete(types, element)->field_count)
		return element->kind == GO_STRUCT;
	bool is_bucket = go_find_field(types, element, "(key)");
	const struct go_field *array =
		is_bucket ? go_find_field(types, element, "[]") : &element->fields[element->field_count - 1];
	struct go_type *value = array ? go_complete(types, array->type)->element : NULL;
	if (value && !is_bucket) // in a group each value follows its key
		value = go_complete(types, value)->field_count ? value->fields[value->field_count - 1].type : NULL;
	return value && value->kind == GO_STRUCT;
}

struct go_leaf go_map_key(struct go_types *types, struct go_type *bucket, uint64_t offset)
{
	const struct go_field *keys = go_find_field(types, bucket, "(key)"),
			      *values = go_find_field(types, bucket, "[]");
	const struct go_field *array = keys                  ? values
	                               : bucket->field_count ? &bucket->fields[bucket->field_count - 1]
	                                                     : NULL;
	struct go_type *entry = array ? go_complete(types, array->type)->element : NULL;
	if (!entry || !entry->size)
		return (struct go_leaf){0};
	uint64_t index = (offset - array->offset) / entry->size;
	if (!keys) // in a group each key lies before its value
		return (struct go_leaf){.type = entry->field_count ? entry->fields[0].type : NULL,
		                        .offset = array->offset + index * entry->size};
	struct go_type *key = go_complete(types, keys->type)->element;
	return (struct go_leaf){.type = key, .offset = key ? keys->offset + index * key->size : 0};
}

// Buckets without pointers are not scanned, so the further ones are kept alive by a list.
static struct go_type *old_map(struct go_types *types, const char *name, struct go_type *bucket)
{
	const char *part = pool_format(types->binary->pool, "%s index", name);
	struct go_type *link = go_pointer_to(types, bucket),
		       *buckets = go_pointer_to(types, go_elements(types, bucket));
	link->name = part;
	link->is_storage = true;
	struct go_type *list = go_pointer_to(types, go_new_type(types, (struct go_type){.name = part,
	                                                                                .kind = GO_SLICE,
	                                                                                .size = SLICE_SIZE,
	                                                                                .pointer_bytes = WORD,
	                                                                                .is_storage = true,
	                                                                                .element = link}));
	struct go_field extra[] = {{"", 0, list}, {"", WORD, list}, {"", 2 * (uint64_t)WORD, buckets}};
	struct go_field fields[] = {
		{"", MAP_STORAGE, buckets},
		{"", MAP_OLD_BUCKETS, buckets},
		{"", MAP_EXTRA, go_pointer_to(types, new_record(types, part, SLICE_SIZE, extra, LENGTH(extra)))}};
	return new_record(types, name, MAP_SIZE, fields, LENGTH(fields));
}

static struct go_type *swiss_map(struct go_types *types, const char *name, struct go_type *group)
{
	const char *part = pool_format(types->binary->pool, "%s index", name);
	struct go_field groups = {
		.name = "", .offset = TABLE_GROUPS, .type = go_pointer_to(types, go_elements(types, group))};
	struct go_type *link = go_pointer_to(types, new_record(types, part, TABLE_SIZE, &groups, 1));
	link->name = part;
	link->is_storage = true;
	struct go_field directory = {
		.name = "",
		.offset = MAP_STORAGE,
		.type = go_new_type(types, (struct go_type){.name = "pointer",
	                                                    .kind = GO_MAP_DIRECTORY,
	                                                    .size = WORD,
	                                                    .pointer_bytes = WORD,
	                                                    .element = group,
	                                                    .storage = go_elements(types, link)})};
	return new_record(types, name, MAP_SIZE, &directory, 1);
}

// Its size is left open: if the elements have no pointers, they follow it in the same object.
static struct go_type *channel(struct go_types *types, const char *name, struct go_type *element)
{
	struct go_field buffer = {
		.name = "", .offset = CHANNEL_BUFFER, .type = go_pointer_to(types, go_elements(types, element))};
	struct go_type *record = new_record(types, name, CHANNEL_BUFFER + WORD, &buffer, 1);
	record->is_open = true;
	return record;
}

struct go_type *go_storage(struct go_types *types, struct go_type *type)
{
	struct go_type *element = go_complete(types, type)->element;
	if (!type->storage && element && type->kind == GO_CHAN)
		type->storage = channel(types, pool_format(types->binary->pool, "chan %s", element->name), element);
	else if (!type->storage && element && element->is_storage)
		type->storage = (types->binary->has_swiss_maps ? swiss_map : old_map)(types, type->name, element);
	return type->storage;
}
