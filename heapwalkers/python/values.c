// Reads strings and numbers, and looks names up in dicts.
#include "heapwalkers/python/python.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_LOOKUP = 4096, MAX_LITERAL = 60, BYTES_DATA = 32, INT_DIGITS = 24, DIGIT_BITS = 30 };

// These go by a class's flags, because reading a class reads strings, and must not lead to reading another.
enum { STR_FLAG = 1 << 28, DICT_FLAG = 1 << 29 };

static bool has_flag(struct python *python, uint64_t object, uint64_t flag)
{
	uint64_t class = python_member(python, object, OBJECT_TYPE);
	return class && python_member(python, class, TYPE_CLASS_FLAGS) & flag;
}

static void add_character(struct text *ret, uint32_t code)
{
	if (!code || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		code = 0xfffd;
	unsigned tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	char bytes[4] = {(char)(tail ? 0xff80 >> tail | code >> 6 * tail : code)};
	for (unsigned i = 1; i <= tail; i++)
		bytes[i] = (char)(0x80 | (code >> 6 * (tail - i) & 0x3f));
	text_add_part(ret, bytes, tail + 1);
}

unsigned python_string_state(struct python *python, uint64_t object)
{
	uint16_t state = python_member(python, object, STR_STATE);
	if (python->is_free_threaded && python->layout.minor >= 14) // which gives `interned` a whole byte
		return (state & STR_INTERNED) | state >> 8 << 2;
	return state;
}

bool python_add_string(struct python *python, uint64_t object, size_t limit, struct text *ret)
{
	uint64_t state = python_string_state(python, object), length = python_member(python, object, OBJECT_LENGTH);
	unsigned width = state >> 2 & 7;
	if (!has_flag(python, object, STR_FLAG) || (width != 1 && width != 2 && width != 4))
		return false;
	uint64_t data = python_place(python, object, python->layout.compact_data);
	if (!(state & STR_COMPACT))
		data = python_word(python, data);
	else if (state & STR_ASCII)
		data = python_place(python, object, python->layout.ascii_data);
	for (uint64_t i = 0; i < min_u64(length, limit); i++)
		add_character(ret, python_number(python, data + i * width, width));
	if (length > limit)
		text_add(ret, "...");
	return true;
}

const char *python_string(struct python *python, uint64_t object)
{
	AUTO_TEXT text = {0};
	return python_add_string(python, object, MAX_NAME, &text)
	               ? pool_intern(&python->heap->pool, text_string(&text))
	               : NULL;
}

uint64_t python_lookup(struct python *python, uint64_t dict, const char *key)
{
	if (!has_flag(python, dict, DICT_FLAG))
		return 0;
	AUTO_TEXT text = {0};
	struct run values = python_dict_values(python, dict);
	for (uint64_t i = 0; i < min_u64(values.count, MAX_LOOKUP); i++) {
		uint64_t name = run_name(python, &values, i);
		text_truncate(&text, 0);
		if (python_member(python, name, OBJECT_LENGTH) == strlen(key) &&
		    python_add_string(python, name, MAX_NAME, &text) && equal(text_string(&text), key))
			return python_word(python, run_slot(&values, i));
	}
	return 0;
}

/** False for a number of more than 64 bits. */
static bool add_int(struct python *python, uint64_t object, struct text *ret)
{
	uint64_t tag = python_member(python, object, OBJECT_LENGTH);
	bool is_tagged = python->layout.minor >= 12;
	bool is_negative = is_tagged ? (tag & 3) == 2 : tag >> 63;
	uint64_t count = is_tagged ? tag >> 3 : is_negative ? -tag : tag;
	if (count > 3)
		return false;
	uint64_t value = 0;
	while (count--) {
		if (value >> (64 - DIGIT_BITS))
			return false;
		value = value << DIGIT_BITS |
		        python_number(python, python_place(python, object, INT_DIGITS) + 4 * count, 4);
	}
	text_format(ret, "%s%" PRIu64, is_negative ? "-" : "", value);
	return true;
}

static void add_float(struct python *python, uint64_t object, struct text *ret)
{
	uint64_t bits = python_member(python, object, OBJECT_HEADER);
	double value = as_double(bits);
	char digits[32];
	for (int precision = 15; precision <= 17; precision++) {
		snprintf(digits, sizeof digits, "%.*g", precision, value);
		if (strtod(digits, NULL) == value)
			break;
	}
	text_format(ret, "%s%s", digits, strpbrk(digits, ".en") ? "" : ".0");
}

static void add_bytes(struct python *python, uint64_t object, struct text *ret)
{
	uint64_t length = python_member(python, object, OBJECT_LENGTH);
	text_add(ret, "b'");
	for (uint64_t i = 0; i < min_u64(length, MAX_LITERAL / 2); i++) {
		unsigned byte = python_number(python, python_place(python, object, BYTES_DATA) + i, 1);
		text_format(ret, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
	}
	text_add(ret, length > MAX_LITERAL / 2 ? "...'" : "'");
}

bool python_add_literal(struct python *python, uint64_t object, struct text *ret)
{
	const struct class_info *class = python_class_of(python, object);
	if (!class)
		return false;
	if (equal(class->name, "NoneType")) {
		text_add(ret, "None");
	} else if (equal(class->name, "bool")) {
		text_add(ret,
		         python_number(python, python_place(python, object, INT_DIGITS), 4) ? "True" : "False");
	} else if (class->shape == SHAPE_STR) {
		text_add(ret, "'");
		python_add_string(python, object, MAX_LITERAL, ret);
		text_add(ret, "'");
	} else if (class->shape == SHAPE_BYTES) {
		add_bytes(python, object, ret);
	} else if (class->shape == SHAPE_FLOAT) {
		add_float(python, object, ret);
	} else {
		return class->shape == SHAPE_INT && add_int(python, object, ret);
	}
	return true;
}
