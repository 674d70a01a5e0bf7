// Telling text from other bytes.
#pragma once

#include "scan/graph.h"

/** The length of the text at the start of the bytes: printable ASCII, white space and valid UTF-8. */
size_t text_length(const uint8_t *bytes, size_t size);
