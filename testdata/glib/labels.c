/* build: gcc -O1 -s -I"$KIT" -o "$OUT" "$SRC" $(pkg-config --cflags --libs gtk+-3.0) */
/* A GTK window with many labels. */
#include "truth.h"

#include <gtk/gtk.h>

enum { LABELS = 5000, DESTROYED = 500, SWITCHES = 30 };

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	gtk_init(NULL, NULL);
	GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL), *box = gtk_fixed_new();
	gtk_container_add(GTK_CONTAINER(window), box);
	for (int i = 0; i < LABELS + DESTROYED; i++) {
		GtkWidget *label = gtk_label_new("label");
		gtk_container_add(GTK_CONTAINER(box), label);
		if (i % (LABELS / DESTROYED + 1) == 0)
			gtk_widget_destroy(label);
		else
			truth_say("object\t%p\t%zu\tGtkLabel\n",
			          (char *)label +
			                  g_type_class_get_instance_private_offset(G_OBJECT_GET_CLASS(label)),
			          sizeof(GtkLabel));
	}
	for (int i = 0; i < SWITCHES; i++)
		gtk_container_add(GTK_CONTAINER(box), gtk_switch_new());
	gtk_widget_show_all(window);
	while (gtk_events_pending())
		gtk_main_iteration();
	const char *heap = glib_minor_version < 76 ? "gslice" : "glibc";
	truth_say("count\t%s\tGtkLabel\t%d\t0\ncount\t%s\tGtkSwitch\t%d\t0\n", heap, LABELS, heap, SWITCHES);
	truth_ready();
}
