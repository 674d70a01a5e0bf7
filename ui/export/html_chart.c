// The chart of a trend, in SVG, which needs no script. Both axes start at 0, and the page's style gives the
// colours.
#include "ui/export/html_parts.h"

enum { MOST_LINES = 6, MOST_POINTS = 400, GRID_LINES = 4 };
enum { WIDTH = 900, HEIGHT = 300, LEFT = 90, RIGHT = 20, TOP = 12, BOTTOM = 28 };

struct chart {
	const struct history *history;
	double span;  // in seconds; 0 if the snapshots are only numbered
	uint64_t top; // bytes
};

static double x_of(const struct chart *chart, size_t moment)
{
	const struct moment *moments = chart->history->moments.items;
	double share = chart->span ? (moments[moment].seconds - moments[0].seconds) / chart->span
	                           : (double)moment / (double)(chart->history->moments.count - 1);
	return LEFT + share * (WIDTH - LEFT - RIGHT);
}

static double y_of(const struct chart *chart, uint64_t bytes)
{
	return HEIGHT - BOTTOM - (double)bytes / (double)chart->top * (HEIGHT - TOP - BOTTOM);
}

static void add_axes(struct text *page, const struct chart *chart)
{
	for (unsigned i = 0; i <= GRID_LINES; i++) {
		uint64_t bytes = chart->top / GRID_LINES * i;
		double y = y_of(chart, bytes);
		text_format(page,
		            "<line x1=%d x2=%d y1=%.1f y2=%.1f /><text x=%d y=%.1f text-anchor=end>%s</text>\n",
		            LEFT, WIDTH - RIGHT, y, y, LEFT - 8, y + 4, human_size(bytes).text);
	}
	text_format(page, "<text x=%d y=%d>first snapshot</text><text x=%d y=%d text-anchor=end>", LEFT, HEIGHT - 8,
	            WIDTH - RIGHT, HEIGHT - 8);
	if (chart->span)
		text_format(page, "%.1f s later</text>\n", chart->span);
	else
		text_add(page, "last snapshot</text>\n");
}

static void add_line(struct text *page, const struct chart *chart, size_t number, const uint64_t *bytes,
                     const char *name)
{
	size_t count = chart->history->moments.count, points = min_u64(count, MOST_POINTS);
	text_format(page, "<polyline class=line%zu points=\"", number);
	for (size_t point = 0; point < points; point++) {
		size_t moment = point * (count - 1) / (points - 1);
		text_format(page, "%.1f,%.1f ", x_of(chart, moment), y_of(chart, bytes[moment]));
	}
	html_add_element(page, "\"><title>", name, NAME_BYTES, "</title></polyline>\n");
}

void html_add_chart(struct text *page, const struct history *history, const struct table *trend)
{
	size_t count = history->moments.count, lines = min_u64(trend->row_count, MOST_LINES);
	if (count < 2 || !lines)
		return;
	AUTO_FREE uint64_t *series = history_series(history);
	struct chart chart = {.history = history, .span = history_span(history), .top = GRID_LINES};
	for (size_t row = 0; row < lines; row++)
		for (size_t moment = 0; moment < count; moment++)
			while (chart.top < series[trend->items.items[row] * count + moment])
				chart.top *= 2;
	text_format(page, "<svg id=chart viewBox=\"0 0 %d %d\" role=img aria-label=\"Bytes over time\">\n", WIDTH,
	            HEIGHT);
	add_axes(page, &chart);
	for (size_t row = lines; row--;) // the first is drawn last, on top
		add_line(page, &chart, row, &series[trend->items.items[row] * count],
		         table_cell(trend, row, "structure").text);
	text_add(page, "</svg>\n<ul id=legend>\n");
	for (size_t row = 0; row < lines; row++) {
		text_format(page, "<li class=line%zu>", row);
		html_add_element(page, "", table_cell(trend, row, "structure").text, NAME_BYTES, " ");
		html_add_element(page, "<span class=note>", table_cell(trend, row, "shape").text, NAME_BYTES,
		                 "</span>\n");
	}
	text_add(page, "</ul>\n");
}
