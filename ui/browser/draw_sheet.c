// A line of the summary, or of an object's page.
#include "ui/browser/draw.h"
#include "ui/browser/names.h"

#include <inttypes.h>

enum { BYTES_WIDTH = 10, SHARE_WIDTH = 5, BAR_CELLS = 20, WIDTH_FOR_BAR = 76, CATEGORY_WIDTH = 14 };
enum { NUMBER_WIDTH = 7, ADDRESS_WIDTH = 14, GAP = 2, INDENT = 2, OPENER_WIDTH = 2 };

// The columns are as wide as the rows in sight need, within reason.
struct widths lay_out_sheet(const struct page *page, struct box box)
{
	struct widths widths = {.figures[FIGURE_OTHER] = NUMBER_WIDTH};
	const struct outline *outline = &page->outline;
	size_t end = min_u64(outline_height(outline), outline->scroll + box.bottom - box.top);
	int value = 0;
	for (size_t at = outline->scroll; at < end; at++) {
		struct spot spot = outline_spot(outline, at);
		struct row row = outline_row(outline, spot);
		int *number = &widths.figures[FIGURE_OTHER];
		*number = (int)max_u64(*number, 1 + canvas_measure(box.canvas, row.figures[FIGURE_OTHER].text));
		widths.name =
			(int)max_u64(widths.name, INDENT * spot.node->depth + canvas_measure(box.canvas, row.name));
		if (row.shape != SHAPE_FIELD)
			continue;
		widths.note = (int)max_u64(widths.note, canvas_measure(box.canvas, row.note));
		value = (int)max_u64(value, row.note ? canvas_measure(box.canvas, row.value) : 0);
	}
	int available = box.right - box.left - 1 - widths.figures[FIGURE_OTHER] - 1 - OPENER_WIDTH - 2 * GAP;
	widths.name = (int)min_u64(widths.name, available * 2 / 5);
	available -= widths.name;
	widths.note = (int)min_u64(widths.note, available - min_u64(value, available * 11 / 20));
	return widths;
}

static void draw_size(struct pen *pen, const struct row *row)
{
	uint64_t bytes = row->figures[FIGURE_RETAINED].number;
	pen_put_right(pen, STYLE_BOLD, bytes == UNKNOWN_NUMBER ? "" : human_size(bytes).text, BYTES_WIDTH);
}

static void draw_share(struct pen *pen, const struct page *page, const struct row *row)
{
	bool has_bar = pen_cells_left(pen) >= WIDTH_FOR_BAR;
	uint64_t bytes = row_figure(row, FIGURE_RETAINED);
	AUTO_FREE char *percent = string_format("%u%% ", percent_of(bytes, page->whole));
	draw_size(pen, row);
	pen_put_right(pen, STYLE_PLAIN, percent, SHARE_WIDTH + 1);
	if (has_bar) {
		pen_bar(pen, STYLE_GREEN, bytes, page->whole, BAR_CELLS);
		pen_put(pen, STYLE_PLAIN, " ");
	}
	pen_write(pen, STYLE_PLAIN, row->name, shorten_text, CATEGORY_WIDTH);
	pen_put(pen, STYLE_PLAIN, *row->note ? ": " : "");
	pen_write(pen, STYLE_PLAIN, row->note, shorten_text, pen_cells_left(pen));
}

// The note of a root is the path below it, which continues its name.
static void draw_sentence(struct pen *pen, const struct row *row)
{
	draw_size(pen, row);
	pen_pad(pen, pen->x + GAP);
	int available = pen_cells_left(pen), note = canvas_measure(pen->canvas, row->note);
	pen_write(pen, tone_style(row->tone), row->name, shorten_sentence,
	          available - (int)min_u64(note, available / 2));
	pen_pad(pen, pen->x + (row->is_path ? 0 : GAP));
	pen_write(pen, STYLE_CYAN, row->note, row->is_path ? shorten_path : shorten_name, pen_cells_left(pen));
}

// What a pointer leads to says more than its address, which the details repeat.
static void draw_value(struct pen *pen, unsigned style, const char *value)
{
	const char *after_address = value + strspn(value, "0123456789abcdefx");
	if (starts_with(after_address, " -> ") && canvas_measure(pen->canvas, value) > pen_cells_left(pen))
		value = after_address + 1;
	pen_write(pen, style, value, strchr(value, '"') ? shorten_text : shorten_name, pen_cells_left(pen));
}

static void draw_member(struct pen *pen, const struct widths *widths, struct spot spot, const struct row *row)
{
	struct cell number = row->figures[FIGURE_OTHER];
	AUTO_FREE char *digits = string_format("%" PRIu64, number.number);
	unsigned style = row->is_heading ? STYLE_CYAN : STYLE_PLAIN,
		 type_style = style ? style : tone_style(row->tone);
	pen_put_right(pen, style,
	              number.text                       ? number.text
	              : number.number == UNKNOWN_NUMBER ? ""
	                                                : digits,
	              widths->figures[FIGURE_OTHER]);
	int name_end = pen->x + 1 + OPENER_WIDTH + widths->name;
	pen_pad(pen, pen->x + 1 + (int)min_u64((uint64_t)INDENT * spot.node->depth, widths->name / 2));
	draw_opener(pen, row, spot_node(spot));
	bool is_alone = !row->note && !row->value;
	pen_write(pen, style, row->name,
	          row->shape == SHAPE_STEP && !row->is_heading && !is_alone ? shorten_path : shorten_name,
	          is_alone ? pen_cells_left(pen) : name_end - pen->x);
	pen_pad(pen, name_end + GAP);
	int type_end = pen->x + widths->note;
	if (row->shape == SHAPE_STEP) {
		bool has_address = pen_cells_left(pen) > 2 * ADDRESS_WIDTH;
		pen_write(pen, style, has_address ? row->value : NULL, shorten_text, ADDRESS_WIDTH + GAP);
		pen_pad(pen, has_address ? (int)max_u64(name_end + GAP + ADDRESS_WIDTH, pen->x) + GAP : 0);
		pen_write(pen, type_style, row->note, shorten_name, pen_cells_left(pen));
		return;
	}
	pen_write(pen, type_style, row->note, shorten_name, widths->note);
	pen_pad(pen, row->note ? type_end + GAP : 0);
	draw_value(pen, style ? style : row->place ? STYLE_GREEN : STYLE_PLAIN, row->value ? row->value : "");
}

void draw_sheet_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot)
{
	struct row row = outline_row(&page->outline, spot);
	if (row.shape == SHAPE_TITLE) {
		pen_write(pen, STYLE_BOLD, row.name, shorten_text, pen_cells_left(pen));
		return;
	}
	pen_put(pen, STYLE_BOLD, pen->is_selected ? ">" : " ");
	if (row.shape == SHAPE_SHARE)
		draw_share(pen, page, &row);
	else if (row.shape == SHAPE_SENTENCE)
		draw_sentence(pen, &row);
	else
		draw_member(pen, widths, spot, &row);
}
