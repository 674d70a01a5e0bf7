// A worker posts progress with g_idle_add to the default context, which this daemon never iterates. The sources
// pile up. The table of known files is innocent.
// needs: libglib2.0-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs glib-2.0)
#include "truth.h"
#include <glib.h>

#define CAUSE "GSource|GIdleSource|GMainContext|main_context|progress_note|show_progress|g_idle"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

struct progress_note {
	int done, total;
	char file[240];
};

static GHashTable *known_files;
static GMainContext *service_context;

static gboolean show_progress(gpointer data)
{
	struct progress_note *note = data;
	g_debug("%s: %d of %d", note->file, note->done, note->total);
	return G_SOURCE_REMOVE;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	service_context = g_main_context_new();
	known_files = g_hash_table_new(g_str_hash, g_str_equal);
	for (int i = 0; i < 40000; i++)
		g_hash_table_add(known_files, g_strdup_printf("library/album/%0100d", i));
	long before = allocated();
	for (int i = 0; i < 100000; i++) {
		struct progress_note *note = g_new0(struct progress_note, 1);
		note->done = i;
		note->total = 100000;
		sprintf(note->file, "track%d.flac", i);
		g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, show_progress, note, g_free);
	}
	g_main_context_iteration(service_context, FALSE);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
