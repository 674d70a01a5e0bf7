/* Structs that repeat a header, whose tag is called $TAG. Many of one kind say nothing but their tag.
 * build: ${CC:-cc} -g -O2 -DTAG=$TAG $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#ifndef TAG
#define TAG kind
#endif

#define HEADER                                                                                                     \
	struct object *link;                                                                                       \
	unsigned char TAG, marked

struct object {
	HEADER;
};
struct pair {
	HEADER;
	struct object *left, *right;
};
struct range {
	HEADER;
	double low, high;
};

struct object *all;

static void *make(size_t size, const char *type, int tag, int marked)
{
	struct object *object = live(size, type);
	*object = (struct object){all, tag, marked};
	return all = object;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < 600; i++) {
		struct range *range = make(sizeof *range, "struct range", 1, i % 5);
		struct pair *pair = make(sizeof *pair, "struct pair", 2, i % 7);
		if (i % 2) {
			range->high = 2.5 * i;
			pair->left = (struct object *)range;
		}
	}
	truth_ready();
}
