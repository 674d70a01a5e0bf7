#include "ui/export/frames.h"

#include "base/numbers.h"
#include "ui/escape.h"

/** A stack repeats all of its callers, so without a limit the output could grow with the square of the tree. */
enum { DEFAULT_DEPTH = 128 };

/** A frame whose children are still coming. */
struct open_frame {
	uint32_t index;
	struct export_frame others; // the children that were cut; child_count says how many
};

struct builder {
	struct frames *frames;
	VECTOR(struct open_frame) open;
	size_t top, depth;
	uint64_t least_bytes;
	size_t ties; // how many rows of exactly that size still fit
};

// A parent retains no less than its child and comes before it, so the largest rows form a tree.
static void find_least_bytes(struct builder *builder, const struct table *tree, size_t most)
{
	if (tree->row_count <= most)
		return;
	AUTO_FREE uint64_t *sizes = NEW_ARRAY(uint64_t, tree->row_count);
	for (size_t row = 0; row < tree->row_count; row++)
		sizes[row] = table_cell(tree, row, "retained_bytes").number;
	qsort(sizes, tree->row_count, sizeof *sizes, compare_u64);
	size_t first_kept = tree->row_count - most;
	builder->least_bytes = sizes[first_kept - 1];
	for (size_t i = first_kept; i < tree->row_count; i++)
		builder->ties += sizes[i] == builder->least_bytes;
}

static bool is_large_enough(struct builder *builder, uint64_t bytes)
{
	if (bytes != builder->least_bytes || !builder->ties)
		return bytes > builder->least_bytes;
	builder->ties--;
	return true;
}

static const char *printable(struct frames *frames, const char *text)
{
	AUTO_TEXT escaped = {0};
	escape_for_file(&escaped, text ? text : "");
	return pool_intern(&frames->pool, text_string(&escaped));
}

static void add_frame(struct frames *frames, uint32_t parent, struct export_frame frame)
{
	frame.parent = parent;
	frame.depth = frames->list.items[parent].depth + 1;
	frame.child_count = 0;
	frames->list.items[parent].child_count++;
	vector_push(&frames->list, frame);
}

static void close_frame(struct builder *builder)
{
	struct open_frame closed = vector_pop(&builder->open);
	struct export_frame others = closed.others;
	if (!others.child_count)
		return;
	others.name = pool_format(&builder->frames->pool, "(%s other%s)", human_count(others.child_count).text,
	                          plural(others.child_count));
	others.field = "";
	others.retained = others.shallow;
	add_frame(builder->frames, closed.index, others);
}

static void add_row(struct builder *builder, const struct table *tree, size_t row)
{
	struct frames *frames = builder->frames;
	size_t depth = table_cell(tree, row, "depth").number + 1;
	struct export_frame frame = {.shallow = table_cell(tree, row, "shallow_bytes").number,
	                             .retained = table_cell(tree, row, "retained_bytes").number};
	// Roots are no objects, and a filter leaves owners in the tree that it did not select.
	frame.count = frame.shallow ? table_cell(tree, row, "count").number : 0;
	frames->list.items[0].retained += frame.shallow;
	while (builder->open.count > depth)
		close_frame(builder);

	struct open_frame *parent = vector_last(&builder->open);
	bool is_child = builder->open.count == depth, is_too_deep = builder->open.count > builder->depth;
	if (is_child && !is_too_deep && frames->list.items[parent->index].child_count < builder->top &&
	    is_large_enough(builder, frame.retained)) {
		const char *label = printable(frames, table_cell(tree, row, "label").text);
		frame.name = depth == 1 ? label : printable(frames, table_cell(tree, row, "type").text);
		frame.field = depth == 1 ? "" : label;
		add_frame(frames, parent->index, frame);
		vector_push(&builder->open, (struct open_frame){frames->list.count - 1});
		return;
	}
	struct export_frame *heir = is_too_deep ? &frames->list.items[parent->index] : &parent->others;
	heir->child_count += is_child && !is_too_deep;
	heir->count += frame.count;
	heir->shallow += frame.shallow;
}

struct error *frames_make(const struct report *report, size_t most, struct frames *ret)
{
	struct query now = report->query;
	now.baseline = NULL;
	AUTO(table_free) struct table tree = {0};
	TRY(view_answer(&tree_view, &now, &tree));
	struct builder builder = {.frames = ret,
	                          .top = report->top ? report->top : SIZE_MAX,
	                          .depth = report->depth ? report->depth : DEFAULT_DEPTH};
	find_least_bytes(&builder, &tree, most);
	vector_push(&ret->list, (struct export_frame){.name = "all", .field = ""});
	vector_push(&builder.open, (struct open_frame){0});
	for (size_t row = 0; row < tree.row_count; row++)
		add_row(&builder, &tree, row);
	while (builder.open.count)
		close_frame(&builder);
	vector_free(&builder.open);
	return NULL;
}

void frames_free(struct frames *frames)
{
	vector_free(&frames->list);
	pool_free(&frames->pool);
}

void frame_describe(const struct export_frame *frame, struct text *ret)
{
	text_format(ret, "%s%s%s", frame->field, *frame->field ? ": " : "", frame->name);
}
