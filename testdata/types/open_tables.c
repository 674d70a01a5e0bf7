// build: ${CC:-cc} -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* Hash tables with open addressing. One kind marks its empty slots with -1, and uses only two late ones. The other
 * lies behind a void pointer, and its slots follow it at the next cache line. */
#include "truth.h"

#include <stdint.h>

enum { TABLES = 200, SLOTS = 16, LINE = 64 };

struct slot {
	void *key;
	long hash;
	void *value;
	struct slot *next, *previous;
};

struct ordered_table {
	struct slot *first, *last, *slots;
} ordered[TABLES];

struct bucket {
	unsigned hashes[SLOTS];
};

struct aligned_table {
	long size, used, grow_at;
	struct bucket *buckets;
};

struct aligned_table *unused;
void *aligned[TABLES];

static void fill_ordered(struct ordered_table *table)
{
	struct slot *slots = live(SLOTS * sizeof *slots, "struct slot\\[\\]");
	for (int i = 0; i < SLOTS; i++)
		slots[i] = (struct slot){.key = (void *)-1};
	*table = (struct ordered_table){.first = &slots[8], .last = &slots[14], .slots = slots};
	*table->first = (struct slot){.key = "count", .next = table->last};
	*table->last = (struct slot){.key = "price", .previous = table->first};
}

// From one block to the next the padding changes by 16 bytes.
static struct aligned_table *new_aligned(void)
{
	size_t size = sizeof(struct aligned_table) + LINE + 3 * sizeof(struct bucket);
	struct aligned_table *table = memset(live(size, "struct aligned_table"), 0, size);
	uintptr_t buckets = ((uintptr_t)(table + 1) + LINE - 1) / LINE * LINE;
	*table = (struct aligned_table){.size = 48, .used = 3, .grow_at = 36, .buckets = (void *)buckets};
	return table;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < TABLES; i++)
		fill_ordered(&ordered[i]);
	for (int i = 0; i < TABLES; i++)
		aligned[i] = new_aligned();
	truth_ready();
}
