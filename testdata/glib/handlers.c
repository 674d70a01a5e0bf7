/* build: gcc -g -O1 -I"$KIT" -o "$OUT" "$SRC" $(pkg-config --cflags --libs gobject-2.0) */
/* Signal handlers that are never disconnected, each of which alone leads to a block. */
#include "truth.h"

#include <glib-object.h>

enum { HANDLERS = 500, BLOCK = 4000 };

GObject *model;

static void on_notify(GObject *object, GParamSpec *property, void *data)
{
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	model = g_object_new(G_TYPE_OBJECT, NULL);
	for (int i = 0; i < HANDLERS; i++)
		g_signal_connect(model, "notify", G_CALLBACK(on_notify), calloc(1, BLOCK));
	g_signal_handler_disconnect(model, g_signal_connect(model, "notify", G_CALLBACK(on_notify), NULL));
	truth_ready();
}
