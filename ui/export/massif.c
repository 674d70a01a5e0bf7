// The output of valgrind's massif, with a detailed snapshot for each of ours. Only the last has the whole tree of
// owners; of the earlier ones only their largest structures are known.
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

static void put_snapshot(FILE *out, const struct history *history, size_t number, uint64_t bytes, bool is_peak)
{
	const struct moment *moments = history ? history->moments.items : NULL;
	double time = moments && history_span(history) ? 1000 * (moments[number].seconds - moments[0].seconds)
	                                               : (double)number;
	fprintf(out,
	        "#-----------\nsnapshot=%zu\n#-----------\ntime=%.0f\nmem_heap_B=%" PRIu64
	        "\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=%s\n",
	        number, time, bytes, is_peak ? "peak" : "detailed");
}

struct named_size {
	uint64_t bytes;
	const char *name;
};

static int compare_sizes(const void *left, const void *right)
{
	const struct named_size *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static void put_piles(FILE *out, const struct history *history, const uint64_t *series, size_t moment)
{
	VECTOR(struct named_size) sizes = {0};
	uint64_t whole = history->moments.items[moment].heap_bytes, rest = whole;
	for (size_t i = 0; i < history->piles.count; i++) {
		uint64_t bytes = min_u64(series[i * history->moments.count + moment], rest);
		if (bytes)
			vector_push(&sizes,
			            (struct named_size){.bytes = bytes, .name = history->piles.items[i].path});
		rest -= bytes;
	}
	if (rest)
		vector_push(&sizes, (struct named_size){.bytes = rest, .name = "(others)"});
	vector_sort(&sizes, compare_sizes);
	put_node(out, 0, sizes.count, whole, "all");
	vector_each(size, &sizes) {
		AUTO_TEXT name = {0};
		escape_for_file(&name, size->name);
		put_node(out, 1, 0, size->bytes, text_string(&name));
	}
	vector_free(&sizes);
}

/** Writes all moments but the last, and returns whether the last is the peak. */
static bool put_earlier_snapshots(FILE *out, const struct history *history)
{
	const struct moment *moments = history->moments.items;
	size_t last = history->moments.count - 1, peak = last;
	for (size_t i = 0; i < last; i++)
		peak = moments[i].heap_bytes > moments[peak].heap_bytes ? i : peak;
	AUTO_FREE uint64_t *series = history_series(history);
	for (size_t i = 0; i < last; i++) {
		put_snapshot(out, history, i, moments[i].heap_bytes, i == peak);
		put_piles(out, history, series, i);
	}
	return peak == last;
}

static struct error *write_massif(const struct report *report, FILE *out)
{
	AUTO(frames_free) struct frames frames = {0};
	TRY(frames_make(report, SIZE_MAX, &frames));
	AUTO_TEXT program = {0};
	escape_for_file(&program, overview_program_name(report->query.analysis));
	fputs("desc: heapinspect " HEAPINSPECT_VERSION ": owners in place of callers\ncmd: ", out);
	put_line(out, text_string(&program));
	fputs("time_unit: ms\n", out);
	const struct history *history = query_has_filter(&report->query) ? NULL : report->query.history;
	bool is_peak = !history || put_earlier_snapshots(out, history);
	put_snapshot(out, history, history ? history->moments.count - 1 : 0, frames.list.items[0].retained,
	             is_peak);
	vector_each(frame, &frames.list)
		put_frame(out, frame);
	return NULL;
}

const struct format massif_output = {
	.name = "massif", .is_export = true, .shows_history = true, .write = write_massif};
