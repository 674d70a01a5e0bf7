// Nodes that a thread has taken off a queue, and that still point into it.
#pragma once

#include "links/survey.h"

/** A bitmap of them, which the caller frees. */
uint64_t *popped_find(const struct survey *survey);
