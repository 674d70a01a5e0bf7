// A row of a list: its figures and a bar, and then its name in the tree.
#include "ui/browser/draw.h"
#include "ui/browser/names.h"

#include <inttypes.h>

// Each width includes a blank before it.
enum {
	BYTES_WIDTH = 10,
	GROWTH_WIDTH = 11,
	ADDRESS_WIDTH = 15,
	SHARE_WIDTH = 5,
	BAR_WIDTH = 9,
	WIDE_BAR_WIDTH = 17
};
enum { CURSOR_WIDTH = 1, GAP = 2, INDENT = 2, WIDTH_FOR_WIDE_BAR = 100, ENOUGH_FOR_NAMES = 35, SHORTEST_NOTE = 10 };

static int figure_width(const struct page *page, enum figure figure)
{
	struct heading heading = page_heading(page, figure);
	if (!heading.title)
		return 0;
	int width = heading.kind == COLUMN_ADDRESS ? ADDRESS_WIDTH
	            : figure == FIGURE_GROWTH      ? GROWTH_WIDTH
	                                           : BYTES_WIDTH;
	if (heading.kind == COLUMN_COUNT)
		width = 1 + (int)strlen(human_count(page->source->analysis->graph->object_count).text);
	return (int)max_u64(width, strlen(heading.title) + 2);
}

static int width_left_for_names(const struct widths *widths, int width)
{
	for (enum figure figure = 0; figure < FIGURES; figure++)
		width -= widths->figures[figure];
	return width - CURSOR_WIDTH - widths->share - widths->bar - GAP;
}

struct widths lay_out_list(const struct page *page, int width)
{
	struct widths widths = {.share = topics[page->topic].share_title ? SHARE_WIDTH : 0};
	for (enum figure figure = 0; figure < FIGURES; figure++)
		widths.figures[figure] = figure_width(page, figure);
	if (widths.figures[FIGURE_RETAINED] && !widths.figures[FIGURE_GROWTH])
		widths.bar = width >= WIDTH_FOR_WIDE_BAR ? WIDE_BAR_WIDTH : BAR_WIDTH;
	int *const spare[] = {&widths.bar, &widths.figures[FIGURE_OTHER], &widths.figures[FIGURE_SHALLOW],
	                      &widths.figures[FIGURE_COUNT], &widths.share};
	int wanted = page->topic == TOPIC_HEAPS ? ENOUGH_FOR_NAMES * 2 / 3 : ENOUGH_FOR_NAMES;
	for (size_t i = 0; i < LENGTH(spare) && width_left_for_names(&widths, width) < wanted; i++)
		*spare[i] = 0;
	widths.name = width_left_for_names(&widths, width);
	unsigned depth = outline_spot(&page->outline, page->outline.cursor).node->depth;
	unsigned deepest = widths.name / 2 / INDENT - 2;
	widths.shift = depth > deepest ? depth - deepest : 0;
	return widths;
}

static const char *sort_sign(const struct page *page, unsigned column, bool is_utf8)
{
	static const char *const signs[2][2] = {{"^", "v"}, {"↑", "↓"}};
	struct order order = page->outline.order;
	bool is_sorted = order.column == column && page->outline.top->item.kind->child->plural;
	return is_sorted ? signs[is_utf8][order.is_reversed == (column == BY_NAME)] : "";
}

void draw_list_heading(struct pen *pen, const struct page *page, const struct widths *widths)
{
	const struct topic *topic = &topics[page->topic];
	pen->x += CURSOR_WIDTH;
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (!widths->figures[figure])
			continue;
		AUTO_FREE char *title = string_format("%s%s", page_heading(page, figure).title,
		                                      sort_sign(page, figure, pen->canvas->is_utf8));
		pen_put_right(pen, STYLE_CYAN, title, widths->figures[figure]);
		if (figure == FIGURE_RETAINED) {
			pen_put_right(pen, STYLE_CYAN, widths->share ? topic->share_title : "", widths->share);
			pen->x += widths->bar;
		}
	}
	pen->x += GAP;
	pen_put(pen, STYLE_CYAN, topic->name_title);
	pen_put(pen, STYLE_CYAN, sort_sign(page, BY_NAME, pen->canvas->is_utf8));
}

static void draw_share(struct pen *pen, const struct page *page, const struct widths *widths, const struct row *row)
{
	uint64_t bytes = row->figures[FIGURE_RETAINED].number;
	int end = pen->x + widths->share + widths->bar;
	if (widths->share && bytes != UNKNOWN_NUMBER) {
		AUTO_FREE char *percent = string_format("%u%%", percent_of(bytes, page->whole));
		pen_put_right(pen, STYLE_PLAIN, percent, widths->share);
	}
	if (widths->bar && bytes != UNKNOWN_NUMBER) {
		pen_put(pen, STYLE_PLAIN, " ");
		pen_bar(pen, row->tone == TONE_ALARM ? STYLE_RED : STYLE_GREEN, bytes, page->whole,
		        widths->bar - 1);
	}
	pen_pad(pen, end);
}

static void draw_figures(struct pen *pen, const struct page *page, const struct widths *widths,
                         const struct row *row)
{
	for (enum figure figure = 0; figure < FIGURES; figure++) {
		if (!widths->figures[figure])
			continue;
		struct column column = {.name = NULL,
		                        .kind = page_heading(page, figure).kind,
		                        .flags = figure == FIGURE_GROWTH ? COLUMN_DELTA : 0};
		struct short_text buffer;
		bool is_shown = figure != FIGURE_GROWTH || row_figure(row, figure);
		pen_put_right(pen, STYLE_PLAIN,
		              is_shown ? cell_for_reading(&column, row->figures[figure], &buffer) : "",
		              widths->figures[figure]);
		if (figure == FIGURE_RETAINED)
			draw_share(pen, page, widths, row);
	}
}

static bool is_last(struct spot spot)
{
	return spot_is_more(spot) || spot.index + 1 == spot.node->ids.count;
}

// Guides are drawn from the row outwards, since that is how its ancestors are found.
static void draw_indentation(struct pen *pen, const struct widths *widths, struct spot spot)
{
	unsigned levels = spot.node->depth - min_u64(spot.node->depth, widths->shift);
	levels = min_u64(levels, widths->name / 2 / INDENT);
	int start = pen->x;
	pen_pad(pen, start + INDENT * (int)levels);
	for (unsigned level = levels; level && pen->canvas->is_utf8; level--, spot = spot_above(spot.node)) {
		struct pen guide = *pen;
		guide.x = start + INDENT * (int)(level - 1);
		if (level == levels)
			pen_put(&guide, STYLE_DIM, is_last(spot) ? "└─" : "├─");
		else if (!is_last(spot))
			pen_put(&guide, STYLE_DIM, "│");
	}
}

// The note gets what the name leaves.
static void draw_name_and_note(struct pen *pen, const struct row *row, const char *name, bool is_sentence)
{
	unsigned style = tone_style(row->tone);
	pen_write(pen, row->note && style == STYLE_DIM ? STYLE_PLAIN : style, name,
	          row->is_path ? shorten_path : shorten_name, pen_cells_left(pen));
	if (pen_cells_left(pen) < (int)min_u64(SHORTEST_NOTE, canvas_measure(pen->canvas, row->note)) + GAP)
		return;
	pen_pad(pen, pen->x + GAP);
	pen_write(pen, style ? style : STYLE_CYAN, row->note, is_sentence ? shorten_text : shorten_name,
	          pen_cells_left(pen));
}

void draw_list_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot)
{
	struct pool *scratch = &page->source->scratch;
	struct row row = outline_row(&page->outline, spot);
	const char *name = row.name;
	if (spot_is_more(spot))
		name = pool_format(scratch, "%s more %s", human_count(spot.node->ids.count - spot.index).text,
		                   spot_item(spot).kind->plural);
	else if (row.address)
		name = pool_format(scratch, "0x%" PRIx64, row.address);
	pen_put(pen, STYLE_BOLD, pen->is_selected ? ">" : " ");
	draw_figures(pen, page, widths, &row);
	const struct kind *first_kind = page->outline.top->item.kind->child;
	if (first_kind->child) {
		pen_pad(pen, pen->x + GAP);
		draw_indentation(pen, widths, spot);
		draw_opener(pen, &row, spot_node(spot));
	} else {
		pen_put_right(pen, STYLE_YELLOW, row.is_inferred ? "~" : "", GAP);
	}
	draw_name_and_note(pen, &row, name, page->topic == TOPIC_PROBLEMS);
}
