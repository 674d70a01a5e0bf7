// The output of valgrind's massif, with one detailed snapshot.
#include "ui/escape.h"
#include "ui/export/frames.h"
#include "views/overview.h"

#include <inttypes.h>

// Anywhere in a line, # begins a comment.
static void put_line(FILE *out, const char *text)
{
	for (; *text; text++)
		if (*text == '#')
			fputs_unlocked("\\x23", out);
		else
			putc_unlocked(*text, out);
	putc_unlocked('\n', out);
}

static void put_node(FILE *out, uint32_t depth, uint32_t child_count, uint64_t bytes, const char *name)
{
	fprintf(out, "%*sn%u: %" PRIu64 " ", (int)depth, "", child_count, bytes);
	put_line(out, name);
}

// In massif a node is the sum of its children, so an owner's own bytes need a child too.
static void put_frame(FILE *out, const struct export_frame *frame)
{
	bool is_split = frame->child_count && frame->shallow;
	AUTO_TEXT name = {0};
	frame_describe(frame, &name);
	put_node(out, frame->depth, frame->child_count + is_split, frame->retained, name.items);
	if (is_split)
		put_node(out, frame->depth + 1, 0, frame->shallow, "(self)");
}

static struct error *write_massif(const struct report *report, FILE *out)
{
	AUTO(frames_free) struct frames frames = {0};
	TRY(frames_make(report, SIZE_MAX, &frames));
	AUTO_TEXT program = {0};
	escape_for_file(&program, overview_program_name(report->query.analysis));
	fputs("desc: heapinspect " HEAPINSPECT_VERSION ": owners in place of callers\ncmd: ", out);
	put_line(out, text_string(&program));
	fprintf(out,
	        "time_unit: ms\n#-----------\nsnapshot=0\n#-----------\ntime=0\n"
	        "mem_heap_B=%" PRIu64 "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=peak\n",
	        frames.list.items[0].retained);
	vector_each(frame, &frames.list)
		put_frame(out, frame);
	return NULL;
}

const struct format massif_output = {"massif", .is_export = true, .write = write_massif};
