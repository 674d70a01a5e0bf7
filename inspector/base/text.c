#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

void text_add_part(struct text *text, const char *bytes, size_t length)
{
	vector_reserve(text, text->count + length + 1);
	memcpy(text->items + text->count, bytes, length);
	text->count += length;
	text->items[text->count] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_add_part(text, string, strlen(string));
}

void text_format(struct text *text, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *piece = string_vformat(format, arguments);
	va_end(arguments);
	text_add(text, piece);
}

void text_add_code_point(struct text *text, uint32_t code)
{
	static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	char bytes[4] = {(char)(leads[more] | (code >> 6 * more & (more ? 0x3f >> more : 0x7f)))};
	for (unsigned i = 1; i <= more; i++)
		bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
	text_add_part(text, bytes, more + 1);
}

void text_truncate(struct text *text, size_t length)
{
	if (length < text->count)
		text->items[text->count = length] = '\0';
}

bool text_cut(struct text *text, size_t limit)
{
	if (text->count <= limit)
		return false;
	text_truncate(text, utf8_start(text->items, limit));
	return true;
}

void text_free(struct text *text)
{
	vector_free(text);
}

struct short_text human_size(uint64_t bytes)
{
	static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	struct short_text result;
	if (bytes < 1024) {
		snprintf(result.text, sizeof result.text, "%" PRIu64 " B", bytes);
		return result;
	}
	size_t unit = 0;
	double amount = (double)bytes / 1024;
	for (; amount >= 999.95; unit++) // three digits at most, so that columns stay narrow
		amount /= 1024;
	unsigned tenths = (unsigned)(amount * 20 + 1) / 2;
	snprintf(result.text, sizeof result.text, "%u.%u %s", tenths / 10, tenths % 10, units[unit]);
	return result;
}

struct short_text human_count(uint64_t count)
{
	struct short_text result = {0};
	char digits[24];
	int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
	for (int i = 0, at = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			result.text[at++] = ',';
		result.text[at++] = digits[i];
	}
	return result;
}

unsigned percent_of(uint64_t part, uint64_t whole)
{
	if (part >= whole)
		return whole ? 100 : 0;
	unsigned percent = (unsigned)(200.0 * (double)part / (double)whole + 1) / 2;
	return percent < 100 ? percent : 99;
}

char *path_directory(const char *path)
{
	const char *base = path_base(path);
	if (base == path)
		return string_copy(".");
	return string_format("%.*s", base == path + 1 ? 1 : (int)(base - path - 1), path);
}

size_t utf8_decode(const char *bytes, size_t available, uint32_t *ret)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	uint8_t first = (uint8_t)bytes[0];
	if (first < 0x80) {
		*ret = first;
		return 1;
	}
	size_t length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 0;
	if (!length || length > available)
		return 0;
	uint32_t code = first & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((uint8_t)bytes[i] & 0x3f);
	}
	*ret = code;
	bool is_surrogate = code >= 0xd800 && code < 0xe000;
	return code < smallest[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}
