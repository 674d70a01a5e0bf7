// Errors are values: a function that can fail returns NULL, or an error that the caller then owns.
// A message names the cause and, after a semicolon, the next step.
#pragma once

#include "base/alloc.h"

struct error;

__attribute__((returns_nonnull)) struct error *error_new(const char *format, ...) PRINTF(1, 2);
const char *error_message(const struct error *error);
void error_destroy(struct error *error);

/** Returns from the calling function if the call fails. */
#define TRY(call)                                                                                                  \
	do {                                                                                                       \
		struct error *failure_ = (call);                                                                   \
		if (failure_)                                                                                      \
			return failure_;                                                                           \
	} while (0)
