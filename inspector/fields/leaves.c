#include "fields/leaves.h"

#include <inttypes.h>

enum { MOST_LEAVES = 256, MOST_VISITED = 4096, DEEPEST_LEAF = 12, LONGEST_LISTED_ARRAY = 4 };

struct collector {
	struct values *values;
	struct pool *pool;
	leaf_vector *leaves;
	struct text path;
	unsigned visited;
};

bool stored_value(struct values *values, struct type *type, struct member *ret)
{
	return layout_of(values, type)->is_storage && type_find_member(values->types, type, "value", ret);
}

static void collect(struct collector *collector, struct member member, unsigned depth);

static void collect_members(struct collector *collector, const struct member *record, unsigned depth)
{
	size_t length = collector->path.count;
	members_each(member, collector->values->types, record->type) {
		if (member->is_virtual_base || starts_with(member->name, "_vptr"))
			continue;
		struct member inner = *member;
		inner.offset += record->offset;
		if (!member->is_base && *member->name)
			text_format(&collector->path, "%s%s", length ? "." : "", member->name);
		collect(collector, inner, depth + 1);
		text_truncate(&collector->path, length);
	}
}

static void collect_elements(struct collector *collector, const struct member *array, unsigned depth)
{
	size_t length = collector->path.count;
	struct type *element = array->type->target;
	for (uint64_t i = 0; array->type->count <= LONGEST_LISTED_ARRAY && i < array->type->count; i++) {
		text_format(&collector->path, "[%" PRIu64 "]", i);
		collect(collector,
		        (struct member){.name = "", .type = element, .offset = array->offset + i * element->size},
		        depth + 1);
		text_truncate(&collector->path, length);
	}
}

// How many shared pointers an object has often tells those in use from those that are forgotten.
static void collect_owners(struct collector *collector, const struct member *block)
{
	members_each(member, collector->values->types, block->type)
		if (equal(member->name, "owners") && !block->offset)
			vector_push(
				collector->leaves,
				(struct leaf){.path = pool_intern(collector->pool, "(owners)"), .member = *member});
}

// The insides of the standard library's types mean nothing to the user, but for the one value of a wrapper.
static void collect(struct collector *collector, struct member member, unsigned depth)
{
	struct values *values = collector->values;
	if (depth > DEEPEST_LEAF || ++collector->visited > MOST_VISITED || collector->leaves->count >= MOST_LEAVES)
		return;
	for (unsigned i = 0; i < MAX_TYPE_DEPTH && type_is_library(member.type) && member_unwrap(values, &member);
	     i++)
		;
	struct type *type = member.type;
	const struct layout *layout = layout_of(values, type);
	struct member stored;
	if (stored_value(values, type, &stored)) {
		stored.offset += member.offset;
		collect(collector, stored, depth + 1);
		collect_owners(collector, &member);
	} else if (type->kind == TYPE_ARRAY && type->target->kind != TYPE_CHAR) {
		collect_elements(collector, &member, depth);
	} else if (layout->is_closed || !type_is_record(type)) {
		const char *path = collector->path.count ? collector->path.items : WHOLE_VALUE;
		vector_push(collector->leaves,
		            (struct leaf){.path = pool_intern(collector->pool, path), .member = member});
	} else if (type->kind == TYPE_STRUCT && !type_is_library(type)) {
		collect_members(collector, &member, depth);
	}
}

const leaf_vector *leaves_of_type(struct leaves *leaves, struct type *type)
{
	leaf_vector *list = map_get_pointer(&leaves->by_type, type->id);
	if (list)
		return list;
	list = POOL_NEW(&leaves->pool, leaf_vector);
	struct collector collector = {.values = leaves->typing->values, .pool = &leaves->pool, .leaves = list};
	collect(&collector, (struct member){.name = "", .type = type}, 0);
	text_free(&collector.path);
	vector_push(&leaves->lists, list);
	map_put_pointer(&leaves->by_type, type->id, list);
	return list;
}

// A map's pairs, a long array's later elements and remarks such as "(3 more)" are no fields.
static bool is_field(const field_vector *fields, const struct field *field)
{
	const struct field *end = fields->items + fields->count;
	const char *name = field->name ?: "";
	if (equal(name, "key") && field->depth && field + 1 < end && equal(field[1].name, "value"))
		return false;
	if (strstr(name, "[]")) // the whole of a buffer, or else any element
		return fields->count == 1;
	if (*name == '[')
		return strtoull(name + 1, NULL, 10) < LONGEST_LISTED_ARRAY;
	return *name != '(' || (field->value && *field->value);
}

// A row with rows under it is a struct in place, whose name leads theirs, or else a pointer to where the runtime
// keeps the object's own fields, which the program never names.
static void name_fields(struct leaves *leaves, const field_vector *fields)
{
	size_t lengths[DEEPEST_LEAF + 2] = {0}; // of the path before a name, by depth
	AUTO_TEXT path = {0};
	const struct field *end = fields->items + fields->count;
	for (const struct field *field = fields->items; field < end; field++) {
		if (field->depth > DEEPEST_LEAF)
			continue;
		if (!is_field(fields, field)) {
			bool is_pair = equal(field->name, "key");
			for (field += is_pair; field + 1 < end && field[1].depth > field->depth && !is_pair;)
				field++;
			continue;
		}
		const char *name =
			field->name && !equal(field->name, "[]") ? field->name + (*field->name == '.') : "";
		bool has_parts = field + 1 < end && field[1].depth > field->depth;
		text_truncate(&path, lengths[field->depth]);
		if (!has_parts || !field->target)
			text_format(&path, "%s%s", path.count && *name && *name != '[' ? "." : "", name);
		lengths[field->depth + 1] = path.count;
		if (!has_parts)
			vector_push(
				&leaves->described,
				(struct described_leaf){
					.path = pool_intern(&leaves->pool, path.count ? path.items : WHOLE_VALUE),
					.field = *field});
	}
}

const described_leaf_vector *leaves_described(struct leaves *leaves, uint32_t object)
{
	struct heap *author = graph_runtime_type(leaves->typing->graph, object)->author;
	if (!author || !author->walker->describe)
		return NULL;
	if (leaves->scratch.blocks.count > 1)
		pool_free(&leaves->scratch);
	field_vector fields = {0};
	author->walker->describe(author, object, &leaves->scratch, &fields);
	leaves->described.count = 0;
	if (fields.count)
		name_fields(leaves, &fields);
	vector_free(&fields);
	return &leaves->described;
}

void leaves_free(struct leaves *leaves)
{
	vector_each(list, &leaves->lists)
		vector_free(*list);
	vector_free(&leaves->lists);
	vector_free(&leaves->described);
	map_free(&leaves->by_type);
	pool_free(&leaves->pool);
	pool_free(&leaves->scratch);
}
