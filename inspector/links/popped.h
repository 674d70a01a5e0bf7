// Nodes that a thread has taken off a queue, and that still point at its head.
#pragma once

#include "links/survey.h"

/** A bitmap of the nodes at the front of a list that only locals hold, or NULL for none. The caller frees it. */
uint64_t *popped_find(const struct survey *survey);
