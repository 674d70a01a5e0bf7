// Values as a person reads them, for the containers' code.
#pragma once

#include "base/text.h"
#include "typing/typer.h"

/** Appends the text at the address in quotes, cut short if it is long. `length` may be UINT64_MAX: up to a zero. */
void describe_string(const struct visit *visit, uint64_t address, uint64_t length, struct text *ret);
/** Appends "3 elements", or "empty". */
void describe_length(uint64_t count, struct text *ret);
