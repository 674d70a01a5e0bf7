// Building and examining strings, and numbers as people read them. Nothing here depends on the locale.
#pragma once

#include "base/vector.h"

#include <string.h>

/** A growing string. Zeroed, it is empty. */
struct text {
	char *items;
	size_t count, capacity;
};

#define AUTO_TEXT AUTO(text_free) struct text

void text_add(struct text *text, const char *string);
void text_add_part(struct text *text, const char *bytes, size_t length);
void text_format(struct text *text, const char *format, ...) PRINTF(2, 3);
/** Appends it as UTF-8. */
void text_add_code_point(struct text *text, uint32_t code);
void text_truncate(struct text *text, size_t length);
/** Keeps at most `limit` bytes, and no part of a UTF-8 character. Tells whether anything went. */
bool text_cut(struct text *text, size_t limit);
void text_free(struct text *text);

static inline const char *text_string(const struct text *text)
{
	return text->items ? text->items : "";
}

/** Returned by value, so that `human_size(n).text` can be an argument. */
struct short_text {
	char text[32];
};

/** "903.2 KiB", or "48 B". */
struct short_text human_size(uint64_t bytes);
/** "34,256" */
struct short_text human_count(uint64_t count);

/** Rounded, but never 100 for less than the whole. */
unsigned percent_of(uint64_t part, uint64_t whole);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static inline bool equal(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = text ? strlen(text) : 0, suffix_length = strlen(suffix);
	return text && length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

static inline const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

/** The directory that holds the path; the caller frees it. */
char *path_directory(const char *path);

/** The start of the UTF-8 character that has the byte at `at`: the nearest place at which a text can be cut. */
static inline size_t utf8_start(const char *text, size_t at)
{
	size_t start = at;
	while (start && at - start < 3 && (text[start] & 0xc0) == 0x80)
		start--;
	return (text[start] & 0xc0) == 0xc0 ? start : at; // it may be no UTF-8
}

/** The length of the valid UTF-8 character at `bytes`, with its code point in *ret; 0 if there is none. */
size_t utf8_decode(const char *bytes, size_t available, uint32_t *ret);
