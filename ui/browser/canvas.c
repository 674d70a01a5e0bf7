#include "ui/browser/canvas.h"

#include "base/numbers.h"
#include "ui/browser/names.h"
#include "ui/escape.h"

/** Far more than a line holds, and it bounds the work of shortening. */
enum { LONGEST_TEXT = 8192 };

void canvas_free(struct canvas *canvas)
{
	vector_free(&canvas->spans);
	text_free(&canvas->text);
}

void pen_put(struct pen *pen, unsigned style, const char *literal)
{
	struct canvas *canvas = pen->canvas;
	size_t start = canvas->text.count, length = bytes_that_fit(literal, pen_cells_left(pen));
	if (!length)
		return;
	if (pen->is_selected)
		style = STYLE_REVERSE | (style & STYLE_BOLD);
	text_add_part(&canvas->text, literal, length);
	vector_push(&canvas->spans,
	            (struct span){.y = pen->y, .x = pen->x, .style = style, .start = start, .length = length});
	pen->x += (int)cells_in(canvas->text.items + start);
}

void pen_repeat(struct pen *pen, unsigned style, const char *literal, int count)
{
	AUTO_TEXT run = {0};
	for (int i = 0; i < count && i < pen_cells_left(pen); i++)
		text_add(&run, literal);
	pen_put(pen, style, text_string(&run));
}

void pen_pad(struct pen *pen, int x)
{
	pen_repeat(pen, STYLE_PLAIN, " ", x - pen->x);
}

void pen_put_right(struct pen *pen, unsigned style, const char *literal, int width)
{
	pen_pad(pen, pen->x + width - (int)cells_in(literal));
	pen_put(pen, style, literal);
}

void pen_write(struct pen *pen, unsigned style, const char *text, shortener *shorten, int width)
{
	AUTO_TEXT escaped = {0};
	escape_text(&escaped, text ? text : "", pen->canvas->is_utf8);
	shorten_text(&escaped, LONGEST_TEXT);
	shorten(&escaped, width < 0 ? 0 : min_u64(width, pen_cells_left(pen)));
	pen_put(pen, style, text_string(&escaped));
}

int canvas_measure(const struct canvas *canvas, const char *text)
{
	AUTO_TEXT escaped = {0};
	return (int)min_u64(escape_text(&escaped, text ? text : "", canvas->is_utf8), LONGEST_TEXT);
}

void pen_bar(struct pen *pen, unsigned style, uint64_t part, uint64_t whole, int cells)
{
	static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	bool is_utf8 = pen->canvas->is_utf8, is_selected = pen->is_selected;
	int steps = is_utf8 ? 8 : 1, end = pen->x + cells;
	double share = whole ? (double)min_u64(part, whole) / (double)whole : 0;
	int filled = (int)(2 * share * cells * steps + 1) / 2;
	pen->is_selected &= !is_utf8; // reversed, a full block would look empty
	pen_repeat(pen, style, is_utf8 ? "█" : "#", filled / steps);
	pen_put(pen, style, eighths[filled % steps]);
	pen_repeat(pen, STYLE_DIM, is_utf8 ? "·" : ".", end - pen->x);
	pen->is_selected = is_selected;
}

size_t first_line_length(const char *escaped, int width)
{
	size_t length = bytes_that_fit(escaped, width);
	if (!escaped[length] || escaped[length] == ' ')
		return length;
	const char *blank = memrchr(escaped, ' ', length);
	return blank && (size_t)(blank - escaped) > length / 2 ? (size_t)(blank - escaped) : length;
}
