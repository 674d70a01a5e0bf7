// Telling text and raw bytes from structured data.
#pragma once

#include "scan/graph.h"

/** The length of the text at the start of the bytes: printable ASCII, white space and valid UTF-8. */
size_t text_length(const uint8_t *bytes, size_t size);

/** Whether a string of a few characters or more begins at the offset. */
bool bytes_are_text(const struct graph *graph, uint32_t object, uint64_t offset);

/** Whether the text there is all that the program can have asked room for. */
bool bytes_are_only_text(const struct graph *graph, uint32_t object, uint64_t offset);

/** Whether the object's words are mostly neither small numbers, pointers nor floating point. */
bool bytes_are_raw(const struct graph *graph, uint32_t object, uint64_t offset);
