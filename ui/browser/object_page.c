// One object or root: the view `path` above the view `fields`.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

#include <inttypes.h>

/** A longer path is folded in the middle, so that the fields stay in sight. */
enum { FIRST_STEPS = 3, LAST_STEPS = 4 };

enum { LONGEST_SUMMARY = 80 };

static struct sheet_line *add_line(struct page *page, enum shape shape, struct cell number, const char *name,
                                   const char *type, const char *value)
{
	struct row row = row_empty();
	row.shape = shape;
	row.figures[FIGURE_OTHER] = number;
	row.name = name;
	row.note = type;
	row.value = value;
	return vector_push(&page->lines, (struct sheet_line){row});
}

static struct cell step_range(struct page *page, const struct table *path, size_t first, size_t end)
{
	return TEXT(pool_format(&page->pool, "%" PRIu64 "-%" PRIu64, table_cell(path, first, "step").number,
	                        table_cell(path, end, "step").number - 1));
}

// A run of one type is one line, which lists the objects of its branch.
static void add_step(struct page *page, const struct table *path, size_t step, unsigned depth)
{
	struct source *source = page->source;
	struct cell address = table_cell(path, step, "address");
	const char *via = table_cell(path, step, "via").text;
	struct sheet_line *line = add_line(
		page, SHAPE_STEP, table_cell(path, step, "step"), via && *via ? via : "->",
		table_cell(path, step, "type").text,
		address.number == UNKNOWN_NUMBER ? NULL : pool_format(&page->pool, "0x%" PRIx64, address.number));
	line->depth = depth;
	line->row.place = source_place(source, path->items.items[step]);
	mark_by_object(source, &line->row);
	if (line->row.place || !step || step + 1 == path->row_count)
		return;
	line->row.figures[FIGURE_OTHER] = step_range(page, path, step, step + 1);
	uint32_t last = source_place(source, path->items.items[step + 1]);
	line->row.objects = (struct item){.kind = &objects_of_branch, .id = source->tree->of_place[last]};
	line->details[0] = "Objects of one type that lead to each other, as in a list.";
}

static void add_path(struct page *page, const struct table *path)
{
	bool is_alive = ownership_state(page->source->analysis->ownership, page->place) == STATE_REACHABLE;
	add_line(page, SHAPE_STEP, TEXT("STEP"), is_alive ? "WHY IT IS ALIVE" : "NO ROOT REACHES IT", "TYPE",
	         "ADDRESS")
		->row.is_heading = true;
	size_t count = path->row_count, fold_end = count > FIRST_STEPS + LAST_STEPS + 1 ? count - LAST_STEPS : 0;
	for (size_t step = 0; step < count && progress_goes_on(page->source->progress, step, count); step++) {
		if (step == FIRST_STEPS && fold_end)
			add_line(page, SHAPE_STEP, step_range(page, path, step, fold_end), "more steps", NULL, NULL)
				->details[0] = "The middle of a long path.";
		add_step(page, path, step, step >= FIRST_STEPS && step < fold_end);
	}
}

/** "{1, 2, 0.5}" for a member that has no value but those of its own members; else NULL. */
static const char *sum_up_members(struct page *page, const struct table *fields, size_t row, size_t indent)
{
	AUTO_TEXT values = {0};
	while (++row < fields->row_count && strspn(table_cell(fields, row, "field").text, " ") > indent) {
		const char *value = table_cell(fields, row, "value").text;
		if (values.count > LONGEST_SUMMARY) {
			text_add(&values, ", ...");
			break;
		}
		if (value && *value)
			text_format(&values, "%s%s", values.count ? ", " : "", value);
	}
	return values.count ? pool_format(&page->pool, "{%s}", values.items) : NULL;
}

static void add_field(struct page *page, const struct table *fields, size_t row)
{
	const char *name = table_cell(fields, row, "field").text, *type = table_cell(fields, row, "type").text;
	const char *value = table_cell(fields, row, "value").text;
	size_t indent = strspn(name, " ");
	value = value && *value ? value : sum_up_members(page, fields, row, indent);
	struct sheet_line *line =
		add_line(page, SHAPE_FIELD, table_cell(fields, row, "offset"), name + indent, type, value);
	line->depth = indent / 2;
	// The title has the object's type, so the reason for it can take that column too.
	line->row.note = equal(name, "(type)") ? NULL : type ? type : "";
	line->row.place = source_place(page->source, fields->items.items[row]);
	if (line->row.place)
		return;
	line->details[0] = pool_format(&page->pool, "%s%s%s%s%s", name + indent, type ? ": " : "", type ? type : "",
	                               !value || !*value        ? ""
	                               : starts_with(name, "(") ? ", "
	                                                        : " = ",
	                               value ? value : "");
}

/** The first field that points at another object; else the first. */
static size_t first_to_select(const struct page *page, size_t first_field)
{
	const struct node *top = page->outline.top;
	size_t fallback = SIZE_MAX;
	for (size_t row = 0; row < top->ids.count; row++) {
		if (top->ids.items[row] < first_field)
			continue;
		fallback = fallback == SIZE_MAX ? row : fallback;
		if (page->lines.items[top->ids.items[row]].row.place && row < fallback + FIRST_STEPS + LAST_STEPS)
			return row;
	}
	return fallback == SIZE_MAX ? top->ids.count : fallback;
}

struct page *page_of_object(struct source *source, uint32_t place)
{
	const struct ownership *ownership = source->analysis->ownership;
	struct page *page = page_new(source, TOPIC_OBJECT);
	AUTO_TEXT title = {0};
	text_add(&title, page_set_place(page, place));
	if (ownership_is_object(ownership, place))
		text_format(&title, ", %s", human_size(ownership_size(ownership, place)).text);
	if (ownership_retained(ownership, place) != ownership_size(ownership, place))
		text_format(&title, ", keeps %s", human_size(ownership_retained(ownership, place)).text);
	page->title = pool_intern(&page->pool, title.items);
	page->peers.group = (struct item){.kind = &objects_of_branch, .id = source->tree->of_place[place]};

	struct table *path = &page->own_tables[0], *fields = &page->own_tables[1];
	source_answer(source, &path_view, &page->query, path);
	source_answer(source, &fields_view, &page->query, fields);
	add_path(page, path);
	if (fields->row_count) {
		add_line(page, SHAPE_TITLE, NO_VALUE, "", NULL, NULL)->row.is_heading = true;
		add_line(page, SHAPE_FIELD, TEXT("OFFSET"), "FIELD", "TYPE", "VALUE")->row.is_heading = true;
	}
	size_t first_field = page->lines.count;
	for (size_t row = 0; row < fields->row_count; row++) {
		add_field(page, fields, row);
		bool is_remark =
			table_cell(fields, row, "offset").number == UNKNOWN_NUMBER; // such as the type's reason
		first_field += is_remark && first_field + 1 == page->lines.count && row + 1 < fields->row_count;
	}
	page = page_start(page, (struct item){.kind = &whole_sheet});
	if (page)
		outline_move(&page->outline, (int64_t)(first_to_select(page, first_field) - page->outline.cursor));
	return page;
}
