// A departure board binds its rows again at every refresh, and each binding connects one more handler to the shared
// settings object without disconnecting the last. The handlers keep their captions. The timetable, the station
// names and the glyph atlas are healthy. The program is stripped. The expectation is model-labelled.
//
// needs: libglib2.0-dev pkg-config
// build: ${CC:-cc} -O2 -s -Wall -Wextra $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs gobject-2.0)
#include "causes/cause.h"
#include <glib-object.h>

#define CAUSE "Calling at|G(C)?Closure|g_signal|signal handler"

enum { STATIONS = 2500, SERVICES = 30000, ROWS = 40, REFRESHES = 3600 };

struct service {
	int minute, stop_count;
	const char *stops[24];
};

struct caption {
	int row;
	gboolean needs_layout;
	char *text;
};

static GObject *settings;
static GPtrArray *stations, *timetable;
static guchar *glyph_atlas;
static struct caption *shown[ROWS];

static void on_font_changed(GObject *source G_GNUC_UNUSED, GParamSpec *property G_GNUC_UNUSED, gpointer data)
{
	((struct caption *)data)->needs_layout = TRUE;
}

static void caption_free(gpointer data, GClosure *closure G_GNUC_UNUSED)
{
	g_free(((struct caption *)data)->text);
	g_free(data);
}

static void bind_row(int row, const struct service *service)
{
	GString *text = g_string_new("Calling at");
	for (int i = 0; i < service->stop_count; i++)
		g_string_append_printf(text, "%s %s", i ? "," : "", service->stops[i]);
	struct caption *caption = g_new0(struct caption, 1);
	caption->row = row;
	caption->text = g_strdup(text->str);
	g_string_free(text, TRUE);
	g_signal_connect_data(settings, "notify::font", G_CALLBACK(on_font_changed), caption, caption_free, 0);
	shown[row] = caption;
}

static void load_timetable(void)
{
	static const char *const endings[] = {"Parkway", "Central", "Junction", "Road"};
	stations = g_ptr_array_new();
	for (int i = 0; i < STATIONS; i++)
		g_ptr_array_add(stations, g_strdup_printf("Town %d %s", i, endings[i % 4]));
	timetable = g_ptr_array_new();
	for (int i = 0; i < SERVICES; i++) {
		struct service *service = g_new0(struct service, 1);
		service->minute = i % 1440;
		service->stop_count = 5 + i % 19;
		for (int k = 0; k < service->stop_count; k++)
			service->stops[k] = stations->pdata[(i * 7 + k * 13) % STATIONS];
		g_ptr_array_add(timetable, service);
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	settings = g_object_new(G_TYPE_OBJECT, NULL);
	glyph_atlas = memset(g_malloc(4 << 20), 0x80, 4 << 20);
	load_timetable();
	size_t before = heap_used();
	for (int refresh = 0; refresh < REFRESHES; refresh++)
		for (int row = 0; row < ROWS; row++)
			bind_row(row, timetable->pdata[(refresh * 3 + row) % SERVICES]);
	KEEP(shown);
	KEEP(&glyph_atlas);
	truth_cause(CAUSE, heap_used() - before);
	truth_ready();
	_exit(0);
}
