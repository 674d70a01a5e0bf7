#include "heapwalkers/v8/values.h"

enum { MAP_WORDS = 8, MAP_INSTANCE_TYPE = 12 };

static enum shape shape_in_map(struct v8_reader *reader, uint64_t map)
{
	uint64_t type = read_unsigned(&reader->maps, map - STRONG_TAG + MAP_INSTANCE_TYPE, 2);
	return type < INSTANCE_TYPES ? reader->schema.shapes[type] : SHAPE_OTHER;
}

// A map's own map is the one for maps, which is its own map too.
struct v8_class *v8_class_of(struct v8_reader *reader, uint64_t value)
{
	if (!is_strong(value))
		return NULL;
	struct v8_class *class = map_get_pointer(&reader->classes, value);
	if (class)
		return class;
	uint64_t map = value - STRONG_TAG, meta = read_u64(&reader->maps, map);
	uint16_t type = read_unsigned(&reader->maps, map + MAP_INSTANCE_TYPE, 2);
	if (!is_strong(meta) || type >= INSTANCE_TYPES || shape_in_map(reader, meta) != SHAPE_MAP ||
	    read_u64(&reader->maps, meta - STRONG_TAG) != meta)
		return NULL;
	class = POOL_NEW(reader->pool, struct v8_class);
	*class = (struct v8_class){.map = map,
	                           .size = read_u8(&reader->maps, map + MAP_WORDS) * WORD,
	                           .instance_type = type,
	                           .shape = reader->schema.shapes[type]};
	map_put_pointer(&reader->classes, value, class);
	return class;
}

struct v8_object v8_object(struct v8_reader *reader, uint64_t value)
{
	if (!is_strong(value))
		return (struct v8_object){0};
	return (struct v8_object){.address = value - STRONG_TAG,
	                          .class = v8_class_of(reader, read_u64(&reader->memory, value - STRONG_TAG))};
}

struct v8_object v8_field(struct v8_reader *reader, struct v8_object object, uint64_t offset)
{
	return v8_object(reader, v8_word(reader, object, offset));
}

// Most lengths are small integers, and some are plain ones.
uint32_t v8_length(struct v8_reader *reader, struct v8_object array)
{
	uint64_t word = v8_word(reader, array, ARRAY_LENGTH);
	return is_small_integer(word) ? (uint32_t)small_integer(word) : (uint32_t)word;
}

/**
 * The first offset from `least` on, in those steps, at which another object starts; 0 if there is none up to
 * `most`.
 */
static uint64_t next_object(struct v8_reader *reader, struct v8_object object, uint64_t least, uint64_t most,
                            unsigned step)
{
	for (uint64_t size = least; size < most; size += step)
		if (v8_class_of(reader, v8_word(reader, object, size)))
			return size;
	return 0;
}

// V8's own arrays have headers that change with each version. We know how many items follow, so the size is the
// first plausible one after which the next object begins.
static uint64_t varying_size(struct v8_reader *reader, struct v8_object object, uint64_t available)
{
	enum {
		PROPERTY_COUNT_BITS = 10,
		DESCRIPTOR = 24,
		LONGEST_HEADER = 80,
		CODE_ALIGNMENT = 32,
		CODE_BYTES = 24
	};
	uint64_t length = v8_length(reader, object), size = ARRAY_ITEMS + length * WORD, found;
	switch (object.class->shape) {
	case SHAPE_STRING:
		length = read_u32(&reader->memory, object.address + STRING_LENGTH);
		return STRING_DATA + length * (object.class->instance_type & STRING_IS_ONE_BYTE ? 1 : 2);
	case SHAPE_BYTES:
		return ARRAY_ITEMS + length;
	case SHAPE_BYTECODE:
		return reader->schema.bytecode_header + length;
	case SHAPE_FREE_SPACE:
		return reader->schema.major >= 13 ? length * WORD : length;
	case SHAPE_DOUBLES:
	case SHAPE_ARRAY:
	case SHAPE_EPHEMERONS:
		return size;
	case SHAPE_PROPERTIES:
		return ARRAY_ITEMS + low_bits(length, PROPERTY_COUNT_BITS) * WORD;
	case SHAPE_DESCRIPTORS:
		return reader->schema.descriptors_header +
		       read_unsigned(&reader->memory, object.address + ARRAY_LENGTH, 2) * DESCRIPTOR;
	case SHAPE_CONTEXT: // a native one has no outer one, and ends with a pointer to its queue of microtasks
		return is_strong(v8_word(reader, object, CONTEXT_PREVIOUS)) ? size : size + WORD;
	case SHAPE_INSTRUCTIONS:
		if (reader->schema.major == OLDEST_V8) { // where only its code object has its size
			found = next_object(reader, object, CODE_ALIGNMENT, available, CODE_ALIGNMENT);
			return found ? found : available;
		}
		return align_up(CODE_ALIGNMENT + (uint32_t)v8_word(reader, object, CODE_BYTES), CODE_ALIGNMENT);
	case SHAPE_DATA:
	case SHAPE_SCOPE:
		found = next_object(reader, object, ARRAY_ITEMS, available, WORD);
		return found ? found : available;
	default:
		found = next_object(reader, object, size, min_u64(size + LONGEST_HEADER, available), WORD);
		return found ? found : size < available && available - size < LONGEST_HEADER ? available : size;
	}
}

uint64_t v8_size(struct v8_reader *reader, struct v8_object object, uint64_t limit)
{
	uint64_t available = limit - object.address;
	uint64_t size =
		object.class->size ? object.class->size : align_up(varying_size(reader, object, available), WORD);
	return size <= available ? size : 0;
}

uint64_t v8_references_end(struct v8_reader *reader, struct v8_object object, uint64_t size)
{
	switch (object.class->shape) {
	case SHAPE_STRING:
		return (object.class->instance_type & STRING_FORM_BITS) == STRING_SEQUENTIAL ? WORD : size;
	case SHAPE_BYTES:
	case SHAPE_DOUBLES:
	case SHAPE_DATA:
	case SHAPE_NUMBER:
	case SHAPE_FILLER:
	case SHAPE_FREE_SPACE:
		return WORD;
	case SHAPE_BYTECODE:
		return min_u64(size, align_down(reader->schema.bytecode_header, WORD));
	case SHAPE_INSTRUCTIONS:
		return min_u64(size, 3 * (uint64_t)WORD); // its code object and its relocations
	default:
		return size;
	}
}

bool v8_is_weak_field(struct v8_object object, uint64_t offset)
{
	enum { FIRST_EPHEMERON_KEY = 40 };
	if (object.class->shape == SHAPE_EPHEMERONS)
		return offset >= FIRST_EPHEMERON_KEY && (offset - FIRST_EPHEMERON_KEY) % (2 * (uint64_t)WORD) == 0;
	return object.class->shape == SHAPE_WEAK_REF && offset == OBJECT_FIRST_FIELD;
}

uint64_t v8_characters(struct v8_reader *reader, struct v8_object string)
{
	enum { HAS_NO_CACHED_DATA = 16 };
	unsigned type = has_shape(string, SHAPE_STRING) ? string.class->instance_type : STRING_THIN;
	if ((type & STRING_FORM_BITS) == STRING_EXTERNAL && !(type & HAS_NO_CACHED_DATA))
		return v8_word(reader, string, STRING_SECOND);
	return (type & STRING_FORM_BITS) == STRING_SEQUENTIAL ? string.address + STRING_DATA : 0;
}

/** The UTF-16 unit at that index; 0 if it cannot be found. */
static unsigned unit_at(struct v8_reader *reader, struct v8_object string, uint64_t index)
{
	enum { DEEPEST_STRING = 64 };
	for (int depth = 0; depth < DEEPEST_STRING && has_shape(string, SHAPE_STRING); depth++) {
		unsigned form = string.class->instance_type & STRING_FORM_BITS, unit = 0;
		if (form == STRING_SEQUENTIAL || form == STRING_EXTERNAL) { // the latter may be in the binary
			uint64_t width = string.class->instance_type & STRING_IS_ONE_BYTE ? 1 : 2;
			program_read(reader->program, v8_characters(reader, string) + index * width, &unit, width);
			return unit;
		}
		struct v8_object first = v8_field(reader, string, STRING_DATA);
		uint32_t length = read_u32(&reader->memory, first.address + STRING_LENGTH);
		if (form == STRING_SLICED)
			index += small_integer(v8_word(reader, string, STRING_SECOND));
		bool is_in_second = form == STRING_CONCATENATED && index >= length;
		index -= is_in_second ? length : 0;
		string = is_in_second ? v8_field(reader, string, STRING_SECOND) : first;
	}
	return 0;
}

void v8_add_text(struct v8_reader *reader, struct v8_object string, size_t limit, struct text *ret)
{
	uint64_t length = read_u32(&reader->memory, string.address + STRING_LENGTH), index = 0;
	for (unsigned unit; index < min_u64(length, limit) && (unit = unit_at(reader, string, index)); index++) {
		if (unit >> 11 != 0xd800 >> 11)
			text_add_code_point(ret, unit);
		else // half of a pair
			text_format(ret, "\\u%04x", unit);
	}
	if (index < length)
		text_add(ret, "...");
}

const char *v8_name(struct v8_reader *reader, struct v8_object name)
{
	enum { SYMBOL_DESCRIPTION = 16, LONGEST_PATH = 1024 };
	if (has_shape(name, SHAPE_SYMBOL))
		name = v8_field(reader, name, SYMBOL_DESCRIPTION);
	if (!has_shape(name, SHAPE_STRING))
		return NULL;
	const char *known = map_get_pointer(&reader->names, name.address);
	if (!known) {
		AUTO_TEXT text = {0};
		v8_add_text(reader, name, LONGEST_PATH, &text);
		known = pool_intern(reader->pool, text_string(&text));
		map_put_pointer(&reader->names, name.address, known);
	}
	return *known ? known : NULL;
}
