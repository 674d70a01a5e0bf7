// Replies attach a fresh array with json_object_set instead of json_object_set_new, so each array leaks with its
// strings. The price list is innocent.
// needs: libjansson-dev
// build: ${CC:-cc} -g -O1 -Wall -Wextra -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT" -ljansson
#include "truth.h"
#include <jansson.h>

#define CAUSE "json_(string|object|array)|jansson|basket line"

static long allocated(void)
{
	struct mallinfo2 info = mallinfo2();
	return (long)(info.uordblks + info.hblkhd);
}

static char *price_list[20000];

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	truth_open(argv[1]);
	for (int i = 0; i < 20000; i++)
		sprintf(price_list[i] = malloc(300), "price %d", i);
	long before = allocated();
	for (int i = 0; i < 30000; i++) {
		json_t *reply = json_object(), *lines = json_array();
		for (int k = 0; k < 6 + i % 9; k++)
			json_array_append_new(lines, json_sprintf("basket line %d %0*d", k, 40 + i % 60, i));
		json_object_set(reply, "lines", lines);
		json_decref(reply);
	}
	KEEP(price_list);
	truth_say("cause\t%s\t%ld\t30\n", CAUSE, allocated() - before);
	truth_ready();
	_exit(0);
}
