#include "ui/escape.h"

#include <langinfo.h>
#include <wchar.h>

bool locale_is_utf8(void)
{
	return equal(nl_langinfo(CODESET), "UTF-8");
}

bool character_is_hidden(uint32_t character)
{
	static const uint32_t ranges[][2] = {
		{0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},
		{0x180e, 0x180e}, {0x200b, 0x200f}, {0x2028, 0x202e},   {0x2060, 0x206f},
		{0xfeff, 0xfeff}, {0xfff9, 0xffff}, {0xe0000, 0xe007f},
	};
	for (size_t i = 0; i < LENGTH(ranges) && character >= ranges[i][0]; i++)
		if (character <= ranges[i][1])
			return true;
	return false;
}

size_t escape_text(struct text *ret, const char *text, bool allows_utf8)
{
	static const char special[] = "\n\t\r\\", letters[] = "ntr\\";
	size_t cells = 0;
	for (size_t left = strlen(text), length; left; text += length, left -= length) {
		uint32_t character = 0;
		length = utf8_decode(text, left, &character);
		int width = length == 1 ? 1 : length && allows_utf8 ? wcwidth((wchar_t)character) : -1;
		size_t before = ret->count;
		if (strchr(special, *text)) {
			text_format(ret, "\\%c", letters[strchr(special, *text) - special]);
		} else if (width >= 0 && !character_is_hidden(character)) {
			text_add_part(ret, text, length);
			cells += width;
			continue;
		} else if (allows_utf8 && length && character > 0x9f) {
			text_format(ret, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
		} else {
			text_format(ret, "\\x%02x", (unsigned char)*text);
			length = 1;
		}
		cells += ret->count - before;
	}
	return cells;
}

void escape_for_file(struct text *ret, const char *text)
{
	while (*text) {
		size_t length = plain_length(text);
		if (length) {
			text_add_part(ret, text, length);
			text += length;
		} else {
			text_format(ret, "\\x%02x", (unsigned char)*text++);
		}
	}
}
