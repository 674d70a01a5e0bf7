// The names of types: an object's constructor, a plain object's keys, a function's name and place. V8's own objects
// have their class in parentheses.
#include "heapwalkers/v8/v8.h"

#include <inttypes.h>

enum { KEYS_IN_A_NAME = 4, LONGEST_CHAIN = 2000 };

/** Findings look through what the language and Node.js define, such as promises and timers, for the program's own.
 */
static bool is_builtin(struct v8_reader *reader, struct v8_object function)
{
	const char *script = has_shape(function, SHAPE_FUNCTION) ? v8_script_name(reader, function) : NULL;
	return !script || starts_with(script, "node:");
}

// A map leads back through those that it was derived from to a function, which for a subclass is the base's.
static struct v8_object constructor_of(struct v8_reader *reader, struct v8_class *class)
{
	struct v8_object map = {.address = class->map, .class = class};
	struct v8_object constructor = v8_property(reader, v8_field(reader, map, MAP_PROTOTYPE), "constructor");
	if (!has_shape(constructor, SHAPE_FUNCTION) || !v8_function_name(reader, constructor)) {
		constructor = v8_field(reader, map, MAP_CONSTRUCTOR);
		for (int i = 0; i < LONGEST_CHAIN && has_shape(constructor, SHAPE_MAP); i++)
			constructor = v8_field(reader, constructor, MAP_CONSTRUCTOR);
	}
	return constructor;
}

/** Others are likely to be data. */
static bool is_identifier(const char *name)
{
	return name && name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$")] == '\0';
}

static uint32_t type_of_instance(struct v8 *v8, struct v8_object object)
{
	enum { IS_PROTOTYPE = 1 << 20 };
	struct v8_class *class = object.class;
	if (read_u32(&v8->reader.maps, class->map + MAP_FLAGS) & IS_PROTOTYPE) { // which has a map to itself
		struct v8_object own = v8_property(&v8->reader, object, "constructor");
		const char *owner = has_shape(own, SHAPE_FUNCTION) ? v8_function_name(&v8->reader, own) : NULL;
		if (owner)
			return notes_type(v8->notes, pool_format(&v8->heap->pool, "%s.prototype", owner));
	}
	struct v8_object function = constructor_of(&v8->reader, class);
	const char *constructor =
		has_shape(function, SHAPE_FUNCTION) ? v8_function_name(&v8->reader, function) : NULL;
	constructor = constructor ? constructor : "Object";
	AUTO_TEXT name = {0};
	text_add(&name, constructor);
	int keys = 0;
	for (uint32_t i = 0; equal(constructor, "Object") && i < v8_properties(&v8->reader, class)->property_count;
	     i++)
		if (is_identifier(class->property_names[i]) && keys++ < KEYS_IN_A_NAME)
			text_format(&name, "%s%s", keys == 1 ? " {" : ", ", class->property_names[i]);
	if (keys)
		text_add(&name, keys > KEYS_IN_A_NAME ? ", ...}" : "}");
	return (!keys && is_builtin(&v8->reader, function) ? notes_builtin_type : notes_type)(v8->notes,
	                                                                                      name.items);
}

static const char *internal_name(struct v8 *v8, const struct v8_class *class)
{
	static const char *const strings[] = {[STRING_CONCATENATED] = "string (concatenated)",
	                                      [STRING_SLICED] = "string (sliced)",
	                                      [STRING_EXTERNAL] = "string (external)",
	                                      [STRING_FORM_BITS] = NULL};
	const char *name = v8->reader.schema.type_names[class->instance_type];
	switch (class->shape) {
	case SHAPE_STRING:
		name = strings[class->instance_type & STRING_FORM_BITS];
		return name ? name : "string";
	case SHAPE_NUMBER:
		return "number";
	case SHAPE_SYMBOL:
		return "symbol";
	case SHAPE_MAP:
		return "(hidden class)";
	case SHAPE_ARRAY:
	case SHAPE_EPHEMERONS:
		return name ? "(FixedArray)" : "(hash table)";
	default:
		return pool_format(&v8->heap->pool, "(%s)", name ? name : "internal");
	}
}

static uint32_t type_of_function(struct v8 *v8, const char *kind, struct v8_object function)
{
	struct v8_reader *reader = &v8->reader;
	uint64_t key = hash_pair((uintptr_t)kind, v8_word(reader, function, reader->schema.function_shared));
	if (!map_get(&v8->types, key)) {
		const char *name = v8_function_name(reader, function), *script = v8_script_name(reader, function);
		uint32_t line = script ? v8_function_line(reader, function) : 0;
		AUTO_TEXT text = {0};
		text_format(&text, "%s%s%s", kind, name ? " " : "", name ? name : "");
		if (script)
			text_format(&text, line ? " (%s:%" PRIu32 ")" : " (%s)", script, line);
		map_put(&v8->types, key,
		        (is_builtin(reader, function) ? notes_builtin_type : notes_type)(v8->notes, text.items));
	}
	return map_get(&v8->types, key);
}

/** The builtin type that is named by two strings, which must be interned or constant. */
static uint32_t type_of_part(struct v8 *v8, const char *whole, const char *part)
{
	uint64_t key = hash_pair((uintptr_t)whole, (uintptr_t)part);
	if (!map_get(&v8->types, key)) {
		AUTO_FREE char *name = string_format("%s %s", whole, part);
		map_put(&v8->types, key, notes_builtin_type(v8->notes, name));
	}
	return map_get(&v8->types, key);
}

static uint32_t type_of(struct v8 *v8, struct v8_object object)
{
	struct v8_class *class = object.class;
	if (class->shape == SHAPE_FUNCTION)
		return type_of_function(v8, "function", object);
	if (class->shape == SHAPE_GENERATOR)
		return type_of_function(v8, "suspended", v8_field(&v8->reader, object, OBJECT_FIRST_FIELD));
	if (class->shape == SHAPE_CONTEXT) {
		const char *function = v8_scope_of(&v8->reader, object)->function;
		return type_of_part(v8, function ? function : "closure", "variables");
	}
	if (class->noted_as)
		return class->noted_as;
	class->noted_as = is_js_object(object) ? type_of_instance(v8, object)
	                                       : notes_builtin_type(v8->notes, internal_name(v8, class));
	if (v8_is_a(v8, object, "PromiseReaction"))
		v8->notes->types.items[class->noted_as].remark = "that wait for a promise to settle";
	return class->noted_as;
}

static void take_part(struct v8 *v8, uint32_t owner, struct v8_object object, uint64_t offset, const char *name)
{
	uint32_t part = v8_index_of(v8, v8_word(&v8->reader, object, offset));
	if (part == NO_OBJECT || v8->owners[part] || is_js_object(v8_object_at(v8, part)))
		return;
	v8->owners[part] = owner + 1;
	notes_set_type(v8->notes, part, type_of_part(v8, v8_type_name(v8, owner), name));
}

static void take_parts(struct v8 *v8, uint32_t index)
{
	struct v8_object object = v8_object_at(v8, index);
	if (!is_js_object(object))
		return;
	take_part(v8, index, object, OBJECT_PROPERTIES, "properties");
	take_part(v8, index, object, OBJECT_ELEMENTS, "elements");
	enum shape shape = object.class->shape;
	if (shape == SHAPE_JS_MAP || shape == SHAPE_JS_SET || shape == SHAPE_WEAK_COLLECTION)
		take_part(v8, index, object, OBJECT_FIRST_FIELD, "table");
}

/** What describes other objects, and the native context. */
static bool is_hub(struct v8 *v8, struct v8_object object)
{
	enum shape shape = object.class->shape;
	return shape == SHAPE_MAP || shape == SHAPE_SHARED_FUNCTION || shape == SHAPE_SCOPE ||
	       shape == SHAPE_CODE || (shape == SHAPE_CONTEXT && !is_inner_context(&v8->reader, object));
}

void v8_note_types(struct v8 *v8)
{
	size_t count = v8->heap->all->objects.count;
	for (uint32_t index = 0; index < count; index++) {
		struct v8_object object = v8_object_at(v8, index);
		if (!object.class)
			continue;
		notes_set_type(v8->notes, index, type_of(v8, object));
		if (is_hub(v8, object))
			bitmap_set(v8->is_hub, index);
	}
	bitmap_each(index, v8->is_live, count) // first, since garbage may point at what was reused
		take_parts(v8, index);
	for (uint32_t index = 0; index < count; index++)
		if (!bitmap_get(v8->is_live, index))
			take_parts(v8, index);
}
