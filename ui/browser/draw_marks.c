// What rows of every layout have in common.
#include "ui/browser/draw.h"

unsigned tone_style(enum tone tone)
{
	static const unsigned styles[] = {
		[TONE_UNTYPED] = STYLE_DIM, [TONE_ALARM] = STYLE_RED, [TONE_WARNING] = STYLE_YELLOW};
	return styles[tone];
}

void draw_opener(struct pen *pen, const struct row *row, bool is_open)
{
	static const char *const signs[2][2] = {{"+", "-"}, {"▸", "▾"}};
	pen_put(pen, STYLE_PLAIN, row->has_children ? signs[pen->canvas->is_utf8][is_open] : " ");
	pen_put(pen, STYLE_YELLOW, row->is_inferred ? "~" : " ");
}
