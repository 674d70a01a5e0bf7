// Two files that each define their own `struct node` and `struct list`. Only what a node's item points at differs.
// build: for kind in apple invoice; do ${CC:-gcc} -g -O1 -I"$KIT" -DKIND=$kind -c "$SRC" -o $kind.o; done; ${CC:-gcc} -g -I"$KIT" "$SRC" apple.o invoice.o -o "$OUT"
#include <stdlib.h>

void *claim(size_t size, const char *type);
void fill_apple(int count);
void fill_invoice(int count);

#ifdef KIND
#define TEXT_OF(word) #word
#define TEXT(word) TEXT_OF(word)
#define JOINED(first, second) first##second
#define JOIN(first, second) JOINED(first, second)

struct KIND {
	long a, b, c;
};

struct node {
	struct node *next;
	struct KIND *item;
};

struct list {
	struct node *head;
	long count;
};

struct list *JOIN(all_, KIND);

void JOIN(fill_, KIND)(int count)
{
	struct list *list = JOIN(all_, KIND) = claim(sizeof *list, "struct list");
	for (; list->count < count; list->count++) {
		struct node *node = claim(sizeof *node, "struct node");
		*node = (struct node){list->head, claim(sizeof *node->item, "struct " TEXT(KIND))};
		list->head = node;
	}
}
#else
#include "truth.h"

void *claim(size_t size, const char *type)
{
	return live(size, type);
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	fill_apple(300);
	fill_invoice(500);
	truth_ready();
}
#endif
