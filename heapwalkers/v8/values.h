// Reading V8's values. A word is a small integer, or an object's address plus 1, or for a weak reference plus 3.
// An object begins with its map, which gives its type, its size and the names of its properties.
#pragma once

#include "heapwalkers/common/reading.h"
#include "heapwalkers/v8/schema.h"

enum { WORD = 8, STRONG_TAG = 1, TAG_BITS = 3 };

// Offsets that no version has changed.
enum { ARRAY_LENGTH = 8, ARRAY_ITEMS = 16, CELL_VALUE = 8 };
enum { OBJECT_PROPERTIES = 8, OBJECT_ELEMENTS = 16, OBJECT_FIRST_FIELD = 24 };
enum { MAP_FLAGS = 16, MAP_PROTOTYPE = 24, MAP_CONSTRUCTOR = 32 };
enum { CONTEXT_SCOPE = 16, CONTEXT_PREVIOUS = 24, CONTEXT_EXTENSION = 32 };
enum { STRING_LENGTH = 12, STRING_DATA = 16, STRING_SECOND = 24 };
enum {
	STRING_SEQUENTIAL,
	STRING_CONCATENATED,
	STRING_EXTERNAL,
	STRING_SLICED,
	STRING_THIN = 5,
	STRING_FORM_BITS = 7,
	STRING_IS_ONE_BYTE = 8
};

/** What a map says. */
struct v8_class {
	uint64_t map;
	uint32_t size; // 0 if it varies
	uint16_t instance_type;
	enum shape shape;

	uint32_t noted_as; // the type of its objects, once known, if that is the same for all
	/**
	 * Of the properties, by word of the object and then by index in its array of further ones. See
	 * v8_properties().
	 */
	const char **property_names;
	uint32_t property_count;
};

struct v8_object {
	uint64_t address;
	struct v8_class *class; // NULL if there is no object
};

struct v8_reader {
	struct reader memory, maps; // apart, since an object and its map are on different pages
	struct schema schema;
	const struct program *program;
	struct pool *pool;
	struct map classes, names, scopes, line_ends; // what has been read, by address
};

static inline bool is_strong(uint64_t value)
{
	return (value & (WORD - 1)) == STRONG_TAG;
}

static inline bool is_small_integer(uint64_t value)
{
	return !(uint32_t)value;
}

static inline int32_t small_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

static inline bool has_shape(struct v8_object object, enum shape shape)
{
	return object.class && object.class->shape == shape;
}

static inline bool is_js_object(struct v8_object object)
{
	return object.class && object.class->shape >= SHAPE_OBJECT;
}

static inline uint64_t v8_word(struct v8_reader *reader, struct v8_object object, uint64_t offset)
{
	return object.class ? read_u64(&reader->memory, object.address + offset) : 0;
}

/** NULL unless the value is a map. */
struct v8_class *v8_class_of(struct v8_reader *reader, uint64_t value);
/** What the value refers to. */
struct v8_object v8_object(struct v8_reader *reader, uint64_t value);
/** What the object's field refers to. */
struct v8_object v8_field(struct v8_reader *reader, struct v8_object object, uint64_t offset);
/** The number of items of an array, a table or a context. */
uint32_t v8_length(struct v8_reader *reader, struct v8_object array);

/** 0 if it would not end before the limit. */
uint64_t v8_size(struct v8_reader *reader, struct v8_object object, uint64_t limit);
/** Where those words end that may be references. */
uint64_t v8_references_end(struct v8_reader *reader, struct v8_object object, uint64_t size);
/** Whether the word at that offset does not keep its target alive, though it has the tag of one that does. */
bool v8_is_weak_field(struct v8_object object, uint64_t offset);

/** Appends up to `limit` characters of a string, and "..." if it has more. */
void v8_add_text(struct v8_reader *reader, struct v8_object string, size_t limit, struct text *ret);
/** The pool's copy of a string or of a symbol's description; NULL if it is neither, or empty. */
const char *v8_name(struct v8_reader *reader, struct v8_object name);
/** Where a string's characters lie side by side; 0 if they do not. */
uint64_t v8_characters(struct v8_reader *reader, struct v8_object string);
