#include "fields/field_paths.h"

#include "typing/bytes.h"

#include <ctype.h>

enum { MOST_STEPS = 64, MOST_WRAPPERS = 16 };

/** Where a path has arrived. If the member has no type, it is at an object that a walker describes. */
struct position {
	uint32_t node;
	struct member member;
	bool has_declared_type; // its type is what a pointer says, and the object's own may be more exact
};

struct error *field_path_parse(const char *text, struct pool *pool, struct field_path *ret)
{
	*ret = (struct field_path){.text = pool_intern(pool, text)};
	const char *at = ret->text;
	do {
		at += starts_with(at, "->") ? 2 : *at == '.';
		struct path_step step = {.rest = at};
		char *end = NULL;
		if (*at == '[' && isdigit((unsigned char)at[1]))
			step.index = strtoull(at + 1, &end, 10);
		size_t length = end && *end == ']' ? (size_t)(end + 1 - at) : strcspn(at, ".[-");
		if (!length || ret->steps.count == MOST_STEPS)
			return error_new("'%s' is no path to a field; write one as 'peer.host' or 'slots[2].key'",
			                 text);
		step.name = end ? NULL : pool_intern_part(pool, at, length);
		vector_push(&ret->steps, step);
		at += length;
	} while (*at);
	return NULL;
}

static bool is_described(const struct graph *graph, uint32_t object)
{
	const struct heap *author = graph_runtime_type(graph, object)->author;
	return author && author->walker->describe;
}

static bool take_own_type(struct typing *typing, struct position *at)
{
	struct typed_value value;
	at->has_declared_type = false;
	if (!typing_value_at(typing, at->node, at->member.offset, &value) &&
	    !typing_value_at(typing, at->node, typing_label(typing, at->node)->offset, &value))
		return false;
	at->member = (struct member){.type = value.type, .offset = value.offset};
	return true;
}

/** `declared` may be NULL. */
static bool go_to(struct typing *typing, uint64_t address, struct type *declared, struct position *at)
{
	const struct graph *graph = typing->graph;
	uint32_t object = heaps_object_at(graph->heaps, address);
	if (object == NO_OBJECT)
		return false;
	*at = (struct position){.node = object, .member.offset = address - graph_start(graph, object)};
	if (declared && declared->size) {
		at->member.type = declared;
		at->has_declared_type = true;
		return true;
	}
	return is_described(graph, object) || take_own_type(typing, at);
}

static void enter(struct position *at, struct member inner)
{
	inner.offset += at->member.offset;
	at->member = inner;
	at->has_declared_type = false;
}

/** Goes on to what a pointer, an optional or a wrapper stands for. */
static bool look_through(struct typing *typing, struct position *at)
{
	struct type *type = at->member.type;
	struct contents contents;
	if (type->kind == TYPE_POINTER)
		return go_to(typing, graph_word(typing->graph, at->node, at->member.offset), type->target, at);
	if (!value_contents(typing->values,
	                    (struct typed_value){.node = at->node, .offset = at->member.offset, .type = type},
	                    &contents))
		return at->has_declared_type ? take_own_type(typing, at)
		                             : member_unwrap(typing->values, &at->member);
	if (contents.kind == CONTENTS_POINTER)
		return go_to(typing, contents.address, contents.entry, at);
	if (contents.arm.type)
		enter(at, contents.arm);
	return contents.arm.type;
}

// A field of the value in a container's node goes before the node's own links.
static bool find_member(struct values *values, struct type *record, const char *name, struct member *ret)
{
	struct member stored;
	if (!stored_value(values, record, &stored))
		return !layout_of(values, record)->is_closed && type_find_member(values->types, record, name, ret);
	if (!type_is_record(stored.type) || layout_of(values, stored.type)->is_closed ||
	    !type_find_member(values->types, stored.type, name, ret))
		return type_find_member(values->types, record, name, ret);
	ret->offset += stored.offset;
	return true;
}

static bool take_member(struct values *values, struct path_step *step, struct position *at)
{
	struct type *type = at->member.type;
	if (step->last_record != type) {
		step->last_record = type;
		if (!type_is_record(type) || !find_member(values, type, step->name, &step->last_member))
			step->last_member.type = NULL;
	}
	if (step->last_member.type)
		enter(at, step->last_member);
	return step->last_member.type;
}

static bool take_element(struct typing *typing, uint64_t index, struct position *at)
{
	struct type *type = at->member.type;
	uint64_t span = graph_span(typing->graph, at->node);
	struct contents contents;
	if (type->kind == TYPE_ARRAY && index < (type->count > 1 ? type->count : span)) {
		enter(at, (struct member){.type = type->target, .offset = index * type->target->size});
		return true;
	}
	if (type->kind == TYPE_POINTER && index <= UINT32_MAX) {
		bool is_there = look_through(typing, at) && at->member.type;
		at->member.offset += is_there ? index * at->member.type->size : 0;
		return is_there;
	}
	return value_contents(typing->values,
	                      (struct typed_value){.node = at->node, .offset = at->member.offset, .type = type},
	                      &contents) &&
	       contents.kind == CONTENTS_ELEMENTS && contents.is_contiguous && index < contents.length &&
	       go_to(typing, contents.address + index * contents.entry->size, contents.entry, at);
}

static bool take_step(struct typing *typing, struct path_step *step, struct position *at)
{
	if (!step->name)
		return take_element(typing, step->index, at);
	for (unsigned i = 0; i < MOST_WRAPPERS && at->member.type; i++) {
		if (take_member(typing->values, step, at))
			return true;
		if (!look_through(typing, at))
			break;
	}
	return false;
}

/** The leaf that the rest of the path begins with; or NULL. */
static const struct described_leaf *find_described(struct leaves *leaves, uint32_t object, const char *rest)
{
	const described_leaf_vector *described = leaves_described(leaves, object);
	vector_each(leaf, described)
		if (starts_with(rest, leaf->path) && strchr(".[-", rest[strlen(leaf->path)]))
			return leaf;
	return NULL;
}

void field_path_read(struct leaves *leaves, struct field_path *path, uint64_t address, struct field_value *ret)
{
	struct typing *typing = leaves->typing;
	struct position at;
	field_value_set(ret, VALUE_NONE, 0);
	path->was_tried = true;
	if (!go_to(typing, address, NULL, &at))
		return;
	const struct path_step *end = path->steps.items + path->steps.count;
	for (struct path_step *step = path->steps.items; step < end;) {
		if (at.member.type) {
			if (!take_step(typing, step++, &at))
				return;
			continue;
		}
		const struct described_leaf *leaf = find_described(leaves, at.node, step->rest);
		if (!leaf)
			return;
		for (const char *after = step->rest + strlen(leaf->path); step < end && step->rest < after;)
			step++;
		if (step == end) {
			path->was_found = true;
			field_value_parse(&leaf->field, ret);
			return;
		}
		if (!go_to(typing, leaf->field.target, NULL, &at))
			return;
	}
	path->was_found = true;
	field_value_read(typing->values, at.node, at.member, LONGEST_READ_TEXT, ret);
}

static void read_bytes(const struct program *program, uint64_t address, uint64_t length, struct field_value *ret)
{
	char byte;
	for (uint64_t i = 0; i < min_u64(length, LONGEST_READ_TEXT) && program_read(program, address + i, &byte, 1);
	     i++) {
		ret->kind = VALUE_TEXT;
		if (!byte)
			return;
		text_add_part(&ret->text, &byte, 1);
	}
}

static bool is_printable(const struct text *text)
{
	return text->count && text_length((const uint8_t *)text->items, text->count) == text->count;
}

void string_read(struct leaves *leaves, uint64_t address, struct field_value *ret)
{
	struct typing *typing = leaves->typing;
	const struct heaps *heaps = typing->graph->heaps;
	uint32_t object = heaps_object_at(heaps, address);
	field_value_set(ret, VALUE_NONE, 0);
	if (object == NO_OBJECT) {
		read_bytes(heaps->program, address, UINT64_MAX, ret);
		return;
	}
	const described_leaf_vector *described = leaves_described(leaves, object);
	if (described) { // only the last row of a string has its text
		if (described->count)
			field_value_parse(&vector_last(described)->field, ret);
		if (ret->kind != VALUE_TEXT || !graph_runtime_type(typing->graph, object)->is_builtin)
			field_value_set(ret, VALUE_NONE, 0);
		return;
	}
	uint64_t offset = address - graph_start(typing->graph, object);
	struct typed_value value, string;
	struct member stored;
	if (typing_value_at(typing, object, offset, &value) && type_is_record(value.type)) {
		if (offset == value.offset && stored_value(typing->values, value.type, &stored))
			offset += stored.offset;
		if (value_container_at(typing->values, value, offset, &string) && string.offset == offset) {
			ret->kind = value_text(typing->values, string, LONGEST_READ_TEXT, &ret->text, NULL)
			                    ? VALUE_TEXT
			                    : VALUE_NONE;
			return;
		}
	}
	uint64_t end = typing_used_part(typing, object).end;
	read_bytes(heaps->program, address, end - min_u64(offset, end), ret);
	const struct type *type = typing_label(typing, object)->type;
	if (type && type->kind != TYPE_CHAR &&
	    !is_printable(&ret->text)) // and so no array of characters in a struct
		field_value_set(ret, VALUE_NONE, 0);
}
