// The rows of a page that fit on the screen.
#include "ui/browser/draw.h"

/** Rows that stay in sight above and below the cursor. */
enum { MARGIN = 3 };

// What was just opened comes into sight too, as far as the cursor can stay.
static void scroll_to_cursor(struct outline *outline, size_t rows)
{
	size_t height = outline_height(outline), margin = min_u64(MARGIN, (rows - 1) / 2);
	const struct node *open = spot_node(outline_spot(outline, outline->cursor));
	size_t last = outline->cursor + max_u64(margin, open ? min_u64(open->height, rows / 2) : 0);
	if (last >= outline->scroll + rows)
		outline->scroll = last + 1 - rows;
	outline->scroll = min_u64(outline->scroll, outline->cursor - min_u64(outline->cursor, margin));
	outline->scroll = min_u64(outline->scroll, height - min_u64(height, rows));
}

static void draw_emptiness(const struct page *page, struct box box)
{
	bool is_filtered = page->outline.filter;
	const char *reason = is_filtered   ? "No row matches the filter."
	                     : page->table ? page->table->if_empty
	                                   : "There is no object.";
	box.left += 2;
	int y = box.top + 1;
	y += draw_wrapped(box, y, STYLE_BOLD, reason);
	draw_wrapped(box, y, STYLE_PLAIN, is_filtered ? "Esc clears it." : topics[page->topic].advice);
}

void draw_page(struct page *page, struct box box, bool shows_cursor)
{
	struct outline *outline = &page->outline;
	if (!outline_height(outline)) {
		draw_emptiness(page, box);
		return;
	}
	bool is_sheet = page->lines.count, is_grid = page->topic == TOPIC_ANSWER;
	box.top += !is_sheet;
	if (shows_cursor)
		scroll_to_cursor(outline, box.bottom - box.top);
	struct widths widths = is_sheet  ? lay_out_sheet(page, box)
	                       : is_grid ? lay_out_grid(page, box)
	                                 : lay_out_list(page, box.right - box.left);
	if (!is_sheet)
		(is_grid ? draw_grid_heading : draw_list_heading)(
			&(struct pen){.canvas = box.canvas, .y = box.top - 1, .x = box.left, .end = box.right},
			page, &widths);
	size_t row = outline->scroll;
	for (int y = box.top; y < box.bottom && row < outline_height(outline); y++, row++) {
		struct pen pen = box_pen(box, y);
		pen.is_selected = shows_cursor && row == outline->cursor;
		(is_sheet  ? draw_sheet_row
		 : is_grid ? draw_grid_row
		           : draw_list_row)(&pen, page, &widths, outline_spot(outline, row));
		pen_pad(&pen, pen.end);
	}
}
