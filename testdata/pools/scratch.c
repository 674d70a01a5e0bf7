/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" */
/* Two bump allocators with values of one type, whose chunks double and end in a record. One is never reset. */
#include "truth.h"

struct trailer {
	struct trailer *earlier;
	char *start;
	size_t size, used;
};

struct bump {
	struct trailer *last;
};

struct node {
	struct node *left, *right;
	long weight;
};

static struct workspace {
	struct bump permanent, scratch;
	struct node *library, *newest;
} * workspace;

static struct node *take(struct bump *bump)
{
	if (!bump->last || bump->last->used + sizeof(struct node) > bump->last->size) {
		size_t size = bump->last ? 2 * bump->last->size : 4096;
		char *start = calloc(1, size + sizeof(struct trailer));
		*(struct trailer *)(start + size) = (struct trailer){bump->last, start, size};
		bump->last = (struct trailer *)(start + size);
	}
	bump->last->used += sizeof(struct node);
	return (struct node *)(bump->last->start + bump->last->used) - 1;
}

static struct node *parse(struct bump *bump, int depth)
{
	struct node *node = take(bump);
	*node = (struct node){depth ? parse(bump, depth - 1) : NULL, depth ? parse(bump, depth - 1) : NULL, depth};
	return node;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	workspace = calloc(1, sizeof *workspace);
	workspace->library = parse(&workspace->permanent, 13);
	for (int i = 0; i < 160; i++)
		workspace->newest = parse(&workspace->scratch, 9);
	KEEP(&workspace);
	truth_ready();
}
