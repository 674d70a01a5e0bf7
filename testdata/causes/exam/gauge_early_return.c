// Drawing a dial calls cairo_push_group and returns early, without popping, when there is no reading. Each such
// frame leaves a saved state and an offscreen surface on the long-lived context panel.painter.
// needs: libcairo2-dev pkg-config
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs cairo)
#include "truth.h"
#include <cairo.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

struct trend {
	char tag[32];
	double *readings;
};

static struct {
	struct trend trends[96];
	cairo_t *painter;
	long frames;
} panel;

static void draw_dial(cairo_t *cr, double reading)
{
	cairo_push_group(cr);
	cairo_set_source_rgb(cr, 0.1, 0.2, 0.3);
	cairo_paint(cr);
	if (reading < 0)
		return;
	cairo_set_source_rgb(cr, 1, 1, 1);
	cairo_arc(cr, 64, 48, 40, 0, reading);
	cairo_stroke(cr);
	cairo_pop_group_to_source(cr);
	cairo_paint_with_alpha(cr, 0.8);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 96; i++) {
		sprintf(panel.trends[i].tag, "boiler.%d", i);
		panel.trends[i].readings = memset(malloc(115200), 0x3f, 115200);
	}
	cairo_surface_t *screen = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, 128, 96);
	panel.painter = cairo_create(screen);
	cairo_surface_destroy(screen);
	size_t before = allocated();
	for (; panel.frames < 1350; panel.frames++)
		draw_dial(panel.painter, panel.frames % 3 ? -1 : 2.5);
	truth_say("cause\t\\bpainter\\b|cairo|pixman\t%zu\t30\n", allocated() - before);
	truth_ready();
	KEEP(&panel);
}
