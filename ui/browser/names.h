// Making names fit. All text here is already escaped, and all widths are in cells.
#pragma once

#include "base/text.h"

size_t cells_in(const char *text);

/** How many bytes of the text fit the width, without splitting a character. */
size_t bytes_that_fit(const char *text, size_t width);

/**
 * Shortens by meaning: folds template arguments to <...>, innermost first, then drops leading namespaces, and only
 * then cuts. Endings such as " node" and "[]" stay.
 */
void shorten_name(struct text *name, size_t width);

/** Drops the last clause, and then shortens the names in what is left. */
void shorten_sentence(struct text *sentence, size_t width);

/** Drops leading fields, since the last say most. */
void shorten_path(struct text *path, size_t width);

/** These cut the end, and the start. */
void shorten_text(struct text *text, size_t width);
void shorten_start(struct text *text, size_t width);
