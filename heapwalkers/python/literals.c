// Writes strings and numbers as Python would.
#include "heapwalkers/python/python.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_LITERAL = 60, BYTES_DATA = 32, INT_DIGITS = 24, DIGIT_BITS = 30 };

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
