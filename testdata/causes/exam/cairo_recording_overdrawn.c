// A live chart repaints onto one cairo recording surface, which keeps the commands of every frame that was painted
// over. The image it is shown on and the samples are innocent.
// needs: libcairo2-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs cairo)
#include "truth.h"
#include <cairo.h>

#define CAUSE "chart_recording|chart_pen|(?i:recording.surface)|cairo_command|libcairo"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

static struct {
	cairo_surface_t *window, *chart_recording;
	cairo_t *chart_pen;
	double *samples;
} view;

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	view.window = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 1280, 800);
	memset(cairo_image_surface_get_data(view.window), 200, 1280 * 800 * 4);
	view.samples = malloc(400000 * sizeof(double));
	for (int i = 0; i < 400000; i++)
		view.samples[i] = i * 37 % 800;
	view.chart_recording = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
	cairo_t *pen = view.chart_pen = cairo_create(view.chart_recording);
	long before = allocated();
	for (int frame = 0; frame < 24000; frame++) {
		cairo_set_source_rgb(pen, 1, 1, 1);
		cairo_rectangle(pen, 0, 0, 1280, 800);
		cairo_fill(pen);
		cairo_set_source_rgb(pen, 0, 0, 1);
		for (int x = 0; x < 20; x++)
			cairo_line_to(pen, x * 64, view.samples[frame + x]);
		cairo_stroke(pen);
	}
	KEEP(&view);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
