// Folded stacks, as flamegraph.pl reads them: frames between semicolons, a space, and the bytes.
#include "ui/export/frames.h"

#include <inttypes.h>

// The format has no escapes. A number at the end of a name would pass for the first of two counts.
static void add_name(struct text *stack, const struct export_frame *frame)
{
	size_t start = stack->count;
	frame_describe(frame, stack);
	for (char *at = stack->items + start; (at = strchr(at, ';'));)
		*at = ',';
	char *space = strrchr(stack->items + start, ' ');
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

static struct error *write_folded(const struct report *report, FILE *out)
{
	AUTO(frames_free) struct frames frames = {0};
	TRY(frames_make(report, SIZE_MAX, &frames));
	AUTO_TEXT stack = {0};
	AUTO_FREE size_t *lengths = NEW_ARRAY(size_t, frames.list.count); // of each frame's stack
	for (size_t i = 1; i < frames.list.count && !ferror(out); i++) {
		const struct export_frame *frame = &frames.list.items[i];
		text_truncate(&stack, lengths[frame->parent]);
		text_add(&stack, frame->parent ? ";" : "");
		add_name(&stack, frame);
		lengths[i] = stack.count;
		if (frame->shallow)
			fprintf(out, "%s %" PRIu64 "\n", stack.items, frame->shallow);
	}
	return NULL;
}

const struct format folded_output = {.name = "folded", .is_export = true, .write = write_folded};
