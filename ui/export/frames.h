// What all exports show: the rows of the `tree` view as frames, in which ownership plays the part of a call stack.
// Whatever a limit cuts off is counted in a frame that stays, so every export adds up to the same total.
#pragma once

#include "ui/formats.h"

struct export_frame {
	uint32_t parent, depth, child_count;
	const char *name;        // a root, or a type. All text is valid UTF-8 without controls
	const char *field;       // on which the objects hang; may be ""
	uint64_t count, shallow; // of the objects that no child has
	uint64_t retained;
};

struct frames {
	VECTOR(struct export_frame) list; // depth first, largest first. The first is the whole, at depth 0
	struct pool pool;
};

/**
 * Keeps at most `most` rows of the view, the largest. Siblings that are cut become one more frame.
 * *ret begins zeroed, and the caller frees it whatever the result.
 */
struct error *frames_make(const struct report *report, size_t most, struct frames *ret);
void frames_free(struct frames *frames);

/** Appends ".field: type", or the name alone. */
void frame_describe(const struct export_frame *frame, struct text *ret);
