/* A heap that is large and broad enough for the work to be split among threads, with all that must not be lost when
 * it is: free and large chunks, bytes that look like chunks, and fields whose targets are only mostly alike.
 * With $DAMAGE, one header in the middle is overwritten, and its address is claimed in the file `damage`.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"
#include <stdint.h>

enum { ITEMS = 40000, SPARES = 500, DECOY_WORDS = 7000 };

struct leaf {
	char *note;
	long weight, height;
};
struct outer {
	long serial, stamps[4];
	struct leaf leaf;
};
struct spare {
	double amounts[5];
};
struct item {
	struct item *next, *previous;
	struct leaf *children[2];
	char *name;
	void *extra;
	char tag[8]; // sometimes the bytes of a pointer, which own nothing
	uint32_t *decoy;
};

struct item **items;
struct spare *spares[SPARES];
static void *to_free[ITEMS];

static uint64_t next_random(void)
{
	static uint64_t state = 88172645463325252u;
	state ^= state << 13, state ^= state >> 7, state ^= state << 17;
	return state;
}

// Wherever a search for a chunk begins in it, it finds a chain, and that leads on into the real ones out of step.
static uint32_t *make_decoy(size_t words)
{
	size_t *decoy = live(words * sizeof *decoy, "*");
	for (size_t i = 0; i < words; i++)
		decoy[i] = 0x61;
	return (uint32_t *)decoy;
}

static struct leaf *make_leaves(size_t number)
{
	struct leaf *leaf;
	if (number % 1000 == 700)
		leaf = &((struct outer *)live(sizeof(struct outer), "*"))->leaf;
	else
		leaf = number % 1000 == 900 ? live(12 * sizeof *leaf, "struct leaf\\[\\]") : LIVE(struct leaf);
	for (size_t i = 0; i < (number % 1000 == 900 ? 12 : 1); i++)
		leaf[i] = (struct leaf){live_text("a note", number), 1, 2};
	return leaf;
}

static struct item *make_item(size_t number)
{
	struct item *item = LIVE(struct item);
	item->name = live_text("an item", number);
	item->children[number % 2] = make_leaves(number);
	if (number % 50 == 0)
		item->extra = live_text("a text behind a pointer to anything", number);
	if (number % 10 == 0)
		memcpy(item->tag, &spares[number / 10 % SPARES], sizeof spares[0]);
	if (number % 150 == 0)
		item->decoy = make_decoy(number % 6000 ? DECOY_WORDS : 2 * DECOY_WORDS);
	if (number % 7 == 0)
		to_free[number] = malloc(200 + number % 500);
	return item;
}

static void overwrite_header(struct item *item)
{
	size_t *header = (size_t *)item - 1;
	int fd = open("damage", O_WRONLY | O_CREAT, 0644);
	char line[32];
	if (write(fd, line, snprintf(line, sizeof line, "%p\n", (void *)header)) < 0)
		abort();
	KEEP(header);
	memset(header, 'A', sizeof *header);
}

__attribute__((noinline)) static void make_items(void)
{
	struct item *middle = NULL;
	items = live(ITEMS * sizeof *items, "struct item \\*\\[\\]");
	for (size_t i = 0; i < ITEMS; i++) {
		struct item *item = make_item(i), **bucket = &items[next_random() % ITEMS];
		item->next = *bucket;
		if (item->next)
			item->next->previous = item;
		*bucket = item;
		middle = i == ITEMS / 2 + 3 ? item : middle;
	}
	for (size_t i = 0; i < ITEMS; i += 7) {
		truth_say("freed\t%p\n", to_free[i]);
		free(to_free[i]);
		to_free[i] = NULL;
	}
	if (getenv("DAMAGE"))
		overwrite_header(middle);
}

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	for (size_t i = 0; i < SPARES; i++)
		spares[i] = LIVE(struct spare);
	truth_retained("spares");
	make_items();
	truth_retained("items");
	truth_say("count\tglibc\tstruct item\t%d\t0\n", ITEMS);
	truth_ready();
}
