#include "heapwalkers/v8/scopes.h"

enum {
	SCOPE_FLAGS = 8,
	SCOPE_VARIABLE_COUNT = 24,
	SCOPE_EARLY_POSITION = 32,
	MOST_NAMES_INLINE = 74,
	MOST_VARIABLES = 1 << 20
};
enum { HAS_CLASS_VARIABLE = 1 << 10, OWN_NAME_SHIFT = 12, OWN_NAME_IN_CONTEXT = 2, HAS_INFERRED_NAME = 1 << 14 };
enum { SCRIPT_SOURCE = 8, SCRIPT_NAME = 16, SHARED_DATA = 8, UNCOMPILED_NAME = 8, UNCOMPILED_POSITION = 16 };

/** The parts of a ScopeInfo. They follow each other, and most are optional. */
struct scope_parts {
	uint32_t flags, count;
	uint64_t names; // an offset: of the names, or of a table from names to indexes if they are many
	const char *function;
	uint32_t position;
};

static struct scope_parts parts_of(struct v8_reader *reader, struct v8_object scope)
{
	uint64_t flags = v8_word(reader, scope, SCOPE_FLAGS);
	struct scope_parts parts = {
		.flags = is_small_integer(flags) ? (uint32_t)small_integer(flags) : (uint32_t)flags,
		.count = min_u64((uint32_t)small_integer(v8_word(reader, scope, SCOPE_VARIABLE_COUNT)),
	                         MOST_VARIABLES),
		.names = reader->schema.scope_names};
	if (parts.count &&
	    is_small_integer(v8_word(reader, scope, parts.names))) // a module counts its exports first
		parts.names += WORD;
	uint64_t at =
		parts.names + ((parts.count > MOST_NAMES_INLINE ? 1 : parts.count) + (uint64_t)parts.count) * WORD;
	at += parts.flags & HAS_CLASS_VARIABLE ? WORD : 0;
	if (parts.flags >> OWN_NAME_SHIFT & 3) {
		parts.function = v8_name(reader, v8_field(reader, scope, at));
		at += 2 * (uint64_t)WORD;
	}
	if (parts.flags & HAS_INFERRED_NAME) {
		parts.function = parts.function ? parts.function : v8_name(reader, v8_field(reader, scope, at));
		at += WORD;
	}
	parts.position = small_integer(v8_word(
		reader, scope, reader->schema.scope_names > SCOPE_EARLY_POSITION ? SCOPE_EARLY_POSITION : at));
	return parts;
}

static void read_names(struct v8_reader *reader, struct v8_object scope, const struct scope_parts *parts,
                       const char **ret)
{
	if (parts->count <= MOST_NAMES_INLINE) {
		for (uint64_t i = 0; i < parts->count; i++)
			ret[i] = v8_name(reader, v8_field(reader, scope, parts->names + i * WORD));
		return;
	}
	struct v8_object table = v8_field(reader, scope, parts->names);
	uint64_t length = min_u64(v8_length(reader, table), 16 * (uint64_t)parts->count);
	for (uint64_t at = ARRAY_ITEMS; at < ARRAY_ITEMS + length * WORD; at += WORD) {
		const char *name = v8_name(reader, v8_field(reader, table, at));
		uint32_t index = small_integer(v8_word(reader, table, at + WORD));
		if (name && index < parts->count)
			ret[index] = name;
	}
}

// A context ends with the variables, and then with the function's own name if that is captured too.
struct v8_scope *v8_scope_of(struct v8_reader *reader, struct v8_object context)
{
	enum { SHORTEST_HEADER = 2, LONGEST_HEADER = 3 };
	struct v8_object info = v8_field(reader, context, CONTEXT_SCOPE);
	struct v8_scope *scope = map_get_pointer(&reader->scopes, info.address);
	if (scope)
		return scope;
	scope = POOL_NEW(reader->pool, struct v8_scope);
	map_put_pointer(&reader->scopes, info.address, scope);
	if (!has_shape(info, SHAPE_SCOPE))
		return scope;
	struct scope_parts parts = parts_of(reader, info);
	uint32_t length = v8_length(reader, context);
	uint32_t header = length - parts.count - ((parts.flags >> OWN_NAME_SHIFT & 3) == OWN_NAME_IN_CONTEXT);
	scope->function = parts.function;
	if (header < SHORTEST_HEADER || header > LONGEST_HEADER)
		return scope;
	scope->slot_count = length;
	scope->names = pool_allocate(reader->pool, length * sizeof *scope->names);
	read_names(reader, info, &parts, scope->names + header);
	return scope;
}

static struct v8_object shared_of(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object shared = has_shape(function, SHAPE_FUNCTION)
	                                  ? v8_field(reader, function, reader->schema.function_shared)
	                                  : function;
	return has_shape(shared, SHAPE_SHARED_FUNCTION) ? shared : (struct v8_object){0};
}

// What has never run has no scope yet.
const char *v8_function_name(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object shared = shared_of(reader, function),
			 name = v8_field(reader, shared, reader->schema.shared_name);
	struct v8_object data = v8_field(reader, shared, SHARED_DATA);
	const char *found = has_shape(name, SHAPE_SCOPE) ? parts_of(reader, name).function : v8_name(reader, name);
	return !found && has_shape(data, SHAPE_UNCOMPILED)
	               ? v8_name(reader, v8_field(reader, data, UNCOMPILED_NAME))
	               : found;
}

static struct v8_object script_of(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object script = v8_field(reader, shared_of(reader, function), reader->schema.shared_script);
	return has_shape(script, SHAPE_SCRIPT) ? script : (struct v8_object){0};
}

const char *v8_script_name(struct v8_reader *reader, struct v8_object function)
{
	const char *path = v8_name(reader, v8_field(reader, script_of(reader, function), SCRIPT_NAME));
	if (!path || starts_with(path, "node:"))
		return path;
	const char *package = NULL, *start = path_base(path);
	for (const char *at = path; (at = strstr(at, "node_modules/"));)
		package = at += strlen("node_modules/");
	if (package)
		return package;
	if (starts_with(start, "index.") && start > path) // which says little without its folder
		for (start--; start > path && start[-1] != '/';)
			start--;
	return start;
}

/** The positions at which the lines of a script's source end, after their count. */
static const uint32_t *line_ends_of(struct v8_reader *reader, struct v8_object source)
{
	uint32_t *known = map_get_pointer(&reader->line_ends, source.address);
	if (known)
		return known;
	uint64_t start = v8_characters(reader, source),
		 width = source.class->instance_type & STRING_IS_ONE_BYTE ? 1 : 2;
	uint64_t size = read_u32(&reader->memory, source.address + STRING_LENGTH) * width;
	u32_vector ends = {0};
	vector_push(&ends, 0);
	uint8_t text[SMALLEST_PAGE];
	for (uint64_t done = 0;
	     done < size && program_read(reader->program, start + done, text, min_u64(size - done, sizeof text));
	     done += sizeof text)
		for (uint64_t i = 0; i < min_u64(size - done, sizeof text); i += width)
			if (text[i] == '\n' && (width == 1 || !text[i + 1]))
				vector_push(&ends, (done + i) / width);
	ends.items[0] = ends.count - 1;
	known = pool_adopt(reader->pool, &ends);
	map_put_pointer(&reader->line_ends, source.address, known);
	return known;
}

uint32_t v8_function_line(struct v8_reader *reader, struct v8_object function)
{
	struct v8_object shared = shared_of(reader, function),
			 scope = v8_field(reader, shared, reader->schema.shared_name);
	struct v8_object data = v8_field(reader, shared, SHARED_DATA),
			 source = v8_field(reader, script_of(reader, function), SCRIPT_SOURCE);
	if (!v8_characters(reader, source) ||
	    (!has_shape(scope, SHAPE_SCOPE) && !has_shape(data, SHAPE_UNCOMPILED)))
		return 0;
	uint32_t position = has_shape(data, SHAPE_UNCOMPILED) ? (uint32_t)v8_word(reader, data, UNCOMPILED_POSITION)
	                                                      : parts_of(reader, scope).position;
	const uint32_t *ends = line_ends_of(reader, source);
	return first_where(line, 1, ends[0] + 1, ends[line] >= position);
}

// The first properties lie at the end of the object itself, and the others in an array.
const struct v8_class *v8_properties(struct v8_reader *reader, struct v8_class *class)
{
	enum { MAP_FIRST_PROPERTY = 9, MAP_DESCRIPTORS = 40, COUNT_SHIFT = 10, COUNT_BITS = 10 };
	enum { DESCRIPTOR = 24, IS_NO_FIELD = 32 };
	if (class->property_names)
		return class;
	struct v8_object map = {.address = class->map, .class = class},
			 descriptors = v8_field(reader, map, MAP_DESCRIPTORS);
	uint64_t count = has_shape(descriptors, SHAPE_DESCRIPTORS)
	                         ? low_bits(v8_word(reader, map, MAP_FLAGS) >> COUNT_SHIFT, COUNT_BITS)
	                         : 0;
	uint64_t first = read_u8(&reader->maps, class->map + MAP_FIRST_PROPERTY);
	class->property_count = class->size / WORD + count;
	class->property_names =
		pool_allocate(reader->pool, (class->property_count + 1) * sizeof *class->property_names);
	for (uint64_t i = 0, at = reader->schema.descriptors_header; i < count; i++, at += DESCRIPTOR) {
		uint32_t details = small_integer(v8_word(reader, descriptors, at + WORD));
		uint64_t index = first + ((details & reader->schema.property_index_mask) >>
		                          reader->schema.property_index_shift);
		if (!(details & IS_NO_FIELD) && index < class->property_count)
			class->property_names[index] = v8_name(reader, v8_field(reader, descriptors, at));
	}
	return class;
}

struct v8_object v8_property(struct v8_reader *reader, struct v8_object object, const char *name)
{
	enum { MOST_ENTRIES = 1024 };
	if (!is_js_object(object))
		return (struct v8_object){0};
	const struct v8_class *class = v8_properties(reader, object.class);
	struct v8_object further = v8_field(reader, object, OBJECT_PROPERTIES);
	for (uint64_t i = 0, words = class->size / WORD; i < class->property_count; i++)
		if (equal(class->property_names[i], name))
			return i < words ? v8_field(reader, object, i * WORD)
			                 : v8_field(reader, further, ARRAY_ITEMS + (i - words) * WORD);
	uint64_t length = has_shape(further, SHAPE_ARRAY) ? v8_length(reader, further) : 0;
	for (uint64_t at = DICTIONARY_ENTRIES;
	     at < ARRAY_ITEMS + min_u64(length, 3 * (uint64_t)MOST_ENTRIES) * WORD; at += DICTIONARY_ENTRY)
		if (equal(v8_name(reader, v8_field(reader, further, at)), name))
			return v8_field(reader, further, at + WORD);
	return (struct v8_object){0};
}
