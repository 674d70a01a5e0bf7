/* An array that one global holds while others point at its elements, and one that a struct views.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

enum { COUNT = 16 };

struct database {
	char *name;
	long keys[40];
};
struct client {
	struct database *selected;
	double idle;
};
struct view {
	struct database *all;
	int count;
};

struct database *databases, *replicas;
struct client *clients[COUNT];
struct view *view;

static struct database *make_databases(void)
{
	struct database *all = live(COUNT * sizeof *all, "struct database\\[\\]");
	for (int i = 0; i < COUNT; i++)
		all[i].name = live_text("database", i);
	return all;
}

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	databases = make_databases();
	truth_retained("databases");
	for (int i = 0; i < COUNT; i++) {
		clients[i] = LIVE(struct client);
		clients[i]->selected = &databases[i / 2];
	}
	truth_retained("clients");
	replicas = make_databases();
	truth_retained("replicas");
	view = LIVE(struct view);
	*view = (struct view){replicas, COUNT};
	truth_ready();
}
