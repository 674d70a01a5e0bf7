// build: ${CC:-cc} -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* Tables of words that could pass for structs. Stale pointers lead into the middle of the two large ones. */
#include "truth.h"

struct link {
	struct link *next, *previous;
};

struct timer {
	int due, interval;
	void (*expire)(void);
};

struct octet {
	struct handle *a, *b, *c, *d, *e, *f, *g, *h;
};

/** Has a pointer nearly wherever a table of addresses has. */
struct context {
	struct octet first, second, third, fourth;
	int state, flags;
	double load;
};

struct request {
	void (*begin)(void), (*read)(void), (*write)(void), (*end)(void);
	struct timer timer;
	void *a, *b, *c, *d, *e, *f, *g, *h, *i, *j, *k, *l, *m, *n, *o, *p;
};

struct context *context;
struct request *request;

struct link *stale_link;
struct timer *stale_timer;
void *addresses;

static void **new_table(size_t size, void *address)
{
	void **table = malloc(size);
	for (size_t i = 0; i < size / sizeof *table; i++)
		table[i] = address;
	return table;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	// An empty hash table that points at its one bucket.
	void **words = new_table(30000, NULL);
	words[3000] = &words[3006];
	words[3001] = (void *)1;
	words[3007] = (void *)10475;
	stale_link = (void *)&words[3000];

	// Addresses of code, with zeros where requests would have their numbers.
	struct request *requests = (void *)&new_table(50000, (void *)abort)[11];
	for (size_t i = 0; i < 280; i++)
		requests[i].timer.due = requests[i].timer.interval = 0;
	stale_timer = &requests[100].timer;

	addresses = new_table(sizeof *context, &addresses);
	truth_ready();
}
