// A screen as a list of spans of text, made without curses. Text gets here only through a pen, which escapes it.
#pragma once

#include "base/text.h"

enum style {
	STYLE_PLAIN,
	STYLE_RED = 1, // the colours have the numbers that terminals give them
	STYLE_GREEN = 2,
	STYLE_YELLOW = 3,
	STYLE_CYAN = 6,
	STYLE_COLOURS = 7,
	STYLE_BOLD = 8,
	STYLE_DIM = 16,
	STYLE_REVERSE = 32,
};

struct span {
	int y, x;
	unsigned style;
	size_t start, length; // in the canvas's text
};

struct canvas {
	int width, height;
	bool is_utf8;
	VECTOR(struct span) spans; // a later one covers an earlier one
	struct text text;
	bool has_cursor;
	int cursor_y, cursor_x;
};

void canvas_free(struct canvas *canvas);

/** Writes along one line, and never at or beyond `end`. */
struct pen {
	struct canvas *canvas;
	int y, x, end;
	bool is_selected; // all is reversed, and has no colour
};

static inline struct pen pen_at(struct canvas *canvas, int y)
{
	return (struct pen){.canvas = canvas, .y = y, .x = 0, .end = canvas->width};
}

static inline int pen_cells_left(const struct pen *pen)
{
	return pen->end > pen->x ? pen->end - pen->x : 0;
}

/** Only for the browser's own words and signs: it does not escape. */
void pen_put(struct pen *pen, unsigned style, const char *literal);
void pen_repeat(struct pen *pen, unsigned style, const char *literal, int count);
/** Blanks up to that column. */
void pen_pad(struct pen *pen, int x);
void pen_put_right(struct pen *pen, unsigned style, const char *literal, int width);

/** One of the functions of names.h. */
typedef void shortener(struct text *text, size_t width);

/** Escapes any text, or NULL, and shortens it to the width or to the room that is left. */
void pen_write(struct pen *pen, unsigned style, const char *text, shortener *shorten, int width);
/** The cells that pen_write() would take for all of it. */
int canvas_measure(const struct canvas *canvas, const char *text);

/** A bar of that many cells, filled by the share that the part has of the whole. */
void pen_bar(struct pen *pen, unsigned style, uint64_t part, uint64_t whole, int cells);

/** The length of the first line of escaped text, which is broken at a blank if it can be. */
size_t first_line_length(const char *escaped, int width);
