// From the browser's state to a canvas.
#pragma once

#include "ui/browser/state.h"

void draw_browser(struct browser *browser, struct canvas *canvas);

/** Lines [top, bottom) and columns [left, right). */
struct box {
	struct canvas *canvas;
	int top, bottom, left, right;
};

static inline struct pen box_pen(struct box box, int y)
{
	return (struct pen){.canvas = box.canvas, .y = y, .x = box.left, .end = box.right};
}

/** draw_page.c: the rows that fit, scrolled so that the cursor is among them. */
void draw_page(struct page *page, struct box box, bool shows_cursor);

/** draw_text.c: escapes the text and breaks it into lines from `y` on, which may be outside. Returns their number.
 */
int draw_wrapped(struct box box, int y, unsigned style, const char *text);
/** Also keeps the document's scroll within bounds. Returns whether more is below. */
bool draw_document(struct document *document, struct box box);

// For draw_page.c, which calls draw_list.c, draw_sheet.c and draw_grid.c.

/** The widths of a page's columns; 0 for one that is left out. */
struct widths {
	int figures[FIGURES];
	int share, bar;
	int columns[MAX_COLUMNS]; // of a grid
	int name, note;           // of a sheet
	unsigned shift;           // levels of the tree that are off to the left
};

struct widths lay_out_list(const struct page *page, int width);
void draw_list_heading(struct pen *pen, const struct page *page, const struct widths *widths);
void draw_list_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot);

struct widths lay_out_sheet(const struct page *page, struct box box);
void draw_sheet_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot);

struct widths lay_out_grid(const struct page *page, struct box box);
void draw_grid_heading(struct pen *pen, const struct page *page, const struct widths *widths);
void draw_grid_row(struct pen *pen, const struct page *page, const struct widths *widths, struct spot spot);

// draw_marks.c
unsigned tone_style(enum tone tone);
/** Two cells: whether the row opens, and whether its type is a guess. */
void draw_opener(struct pen *pen, const struct row *row, bool is_open);
