// Text from the target on its way to a terminal.
#pragma once

#include "base/text.h"

/** Whether the user's terminal reads UTF-8. Needs setlocale(LC_CTYPE, ""). */
bool locale_is_utf8(void);

/**
 * Appends the text with all that a terminal could act on, or would hide, spelt out: \n, \t, \r, \\, \xNN, \uNNNN.
 * Without `allows_utf8` the result is ASCII. Returns how many cells it takes.
 */
size_t escape_text(struct text *ret, const char *text, bool allows_utf8);

/** Appends the text as UTF-8 whatever the locale, with hidden characters and invalid bytes spelt \xNN. */
void escape_for_file(struct text *ret, const char *text);

/** Whether a character is a control, or one that is invisible or turns the direction of writing. */
bool character_is_hidden(uint32_t character);

/** The length of the first character if a file can hold it as it is; else 0. */
static inline size_t plain_length(const char *text)
{
	if (*text >= ' ' && *text <= '~')
		return 1;
	uint32_t character;
	size_t length = utf8_decode(text, strnlen(text, 4), &character);
	return length && !character_is_hidden(character) ? length : 0;
}
