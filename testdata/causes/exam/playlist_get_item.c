// g_list_model_get_item returns a new reference, which the code that adds up a playlist's length never drops.
// After each reload the old TuneTrack objects, with their tags and lyrics, are unreachable but not finalised.
// needs: libglib2.0-dev pkg-config
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" $(pkg-config --cflags --libs gio-2.0)
#include "truth.h"
#include <gio/gio.h>

static size_t allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return info.uordblks + info.hblkhd;
}

G_DECLARE_FINAL_TYPE(TuneTrack, tune_track, TUNE, TRACK, GObject)

struct _TuneTrack {
	GObject parent;
	char *title;
	GHashTable *tags;
	GString *lyrics;
	guint seconds;
};
G_DEFINE_TYPE(TuneTrack, tune_track, G_TYPE_OBJECT)

static struct {
	GListStore *playlist;
	GHashTable *covers;
	guint seconds;
} player;

static void tune_track_finalize(GObject *object)
{
	TuneTrack *track = TUNE_TRACK(object);
	g_free(track->title);
	g_hash_table_unref(track->tags);
	g_string_free(track->lyrics, TRUE);
	G_OBJECT_CLASS(tune_track_parent_class)->finalize(object);
}

static void tune_track_class_init(TuneTrackClass *type)
{
	G_OBJECT_CLASS(type)->finalize = tune_track_finalize;
}

static void tune_track_init(TuneTrack *track)
{
	track->tags = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	track->lyrics = g_string_new(NULL);
}

static void reload(void)
{
	g_list_store_remove_all(player.playlist);
	for (int i = 0; i < 500; i++) {
		g_autoptr(TuneTrack) track = g_object_new(tune_track_get_type(), NULL);
		track->title = g_strdup_printf("Song number %d", i);
		track->seconds = 120 + i;
		g_hash_table_insert(track->tags, "artist", g_strdup_printf("The Band of %d", i / 12));
		g_hash_table_insert(track->tags, "genre", g_strdup("folk"));
		for (int line = 0; line < 5 + i % 30; line++)
			g_string_append(track->lyrics, "and the river rolls along again\n");
		g_list_store_append(player.playlist, track);
	}
	player.seconds = 0;
	for (guint i = 0; i < 500; i++)
		player.seconds += TUNE_TRACK(g_list_model_get_item(G_LIST_MODEL(player.playlist), i))->seconds;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	player.playlist = g_list_store_new(tune_track_get_type());
	player.covers = g_hash_table_new(g_str_hash, g_str_equal);
	for (int i = 0; i < 160; i++)
		g_hash_table_insert(player.covers, g_strdup_printf("album %d", i),
		                    g_bytes_new_take(memset(g_malloc(70000), i, 70000), 70000));
	reload();
	size_t before = allocated();
	for (int i = 0; i < 65; i++)
		reload();
	truth_say("cause\tTuneTrack\t%zu\t30\n", allocated() - before);
	truth_ready();
}
