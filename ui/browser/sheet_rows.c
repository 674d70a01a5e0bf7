// The lines of a sheet, as rows of an outline. A line's id is its index.
#include "ui/browser/kinds.h"
#include "ui/browser/page.h"

static void get_line(struct page *page, uint32_t id, struct row *ret)
{
	const struct sheet_line *line = &page->lines.items[id];
	*ret = line->row;
	ret->has_children = id + 1 < page->lines.count && line[1].depth > line->depth;
}

static void explain_line(struct page *page, uint32_t id, const struct row *row, struct text ret[DETAIL_LINES])
{
	const struct sheet_line *line = &page->lines.items[id];
	if (!line->details[0] && row->place)
		object_kind.explain(page, row->place, row, ret);
	for (size_t i = 0; i < DETAIL_LINES; i++)
		text_add(&ret[i], line->details[i] ? line->details[i] : "");
}

static void list_level(const struct page *page, uint32_t first, unsigned depth, u32_vector *ret)
{
	unsigned least = UINT32_MAX;
	for (uint32_t id = first; id < page->lines.count && page->lines.items[id].depth >= depth; id++) {
		if (page->lines.items[id].depth <= least) {
			least = page->lines.items[id].depth;
			vector_push(ret, id);
		}
	}
}

static void list_inner_lines(struct page *page, uint32_t id, u32_vector *ret)
{
	list_level(page, id + 1, page->lines.items[id].depth + 1, ret);
}

static void list_outer_lines(struct page *page, uint32_t unused, u32_vector *ret)
{
	list_level(page, 0, 0, ret);
}

static const struct kind line_kind = {
	.get = get_line, .explain = explain_line, .list = list_inner_lines, .child = &line_kind};
const struct kind whole_sheet = {.list = list_outer_lines, .child = &line_kind};
