// Reads strings.
#include "heapwalkers/python/python.h"

enum { STR_FLAG = 1 << 28 };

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
	if (!python_has_flag(python, object, STR_FLAG) || (width != 1 && width != 2 && width != 4))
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
