/* build: ${CC:-gcc} -g -O1 -I"$KIT" -o "$OUT" "$SRC" */
/* A program with a pool allocator of its own, for client/example_walker.c. */
#include "truth.h"

enum { SLOTS = 8 * sizeof(size_t), ORDERS = 1000, NOTE_SIZE = 40 };

struct slab {
	struct slab *next;
	size_t slot_size;
	size_t used;
	const char *label;
	char slots[];
};

struct order {
	struct order *next;
	char *note; /* from malloc */
	long quantity, price;
};

struct stub {
	long serial;
};

struct ticket {
	struct stub *stub;
	long seats[5];
};

struct slab *pool_slabs;
struct order *orders;
void *tickets[300];

static void *pool_take(size_t size, const char *label)
{
	struct slab *slab = pool_slabs;
	if (!slab || slab->slot_size != size || !~slab->used) {
		slab = calloc(1, sizeof *slab + SLOTS * size);
		*slab = (struct slab){pool_slabs, size, 0, label};
		pool_slabs = slab;
	}
	int slot = __builtin_ctzl(~slab->used);
	slab->used |= 1UL << slot;
	return slab->slots + slot * size;
}

static void pool_give(void *block)
{
	for (struct slab *slab = pool_slabs; slab; slab = slab->next) {
		size_t slot = (size_t)((char *)block - slab->slots) / slab->slot_size;
		if (slot < SLOTS)
			slab->used &= ~(1UL << slot);
	}
	truth_say("freed\t%p\n", block);
}

__attribute__((noinline)) static void fill(void)
{
	size_t bytes = 0;
	for (int i = 0; i < ORDERS; i++) {
		struct order *order = pool_take(sizeof *order, NULL);
		*order = (struct order){orders, strcpy(malloc(NOTE_SIZE), "fragile"), i, 100 + i};
		orders = order;
		bytes += sizeof *order + malloc_usable_size(order->note);
		truth_say("object\t%p\t%zu\tstruct order\n", (void *)order, sizeof *order);
		truth_say("object\t%p\t%d\t*\n", (void *)order->note, NOTE_SIZE);
	}
	truth_say("retained\torders\t%zu\t0\n", bytes);
	for (int i = 0; i < 300; i++)
		tickets[i] = pool_take(sizeof(struct ticket), "struct ticket");
	((struct ticket *)tickets[1])->stub = LIVE(struct stub);
	for (int i = 0; i < 300; i++) {
		if (i % 3 == 0)
			pool_give(tickets[i]);
		else
			truth_say("%s\t%p\t48\tstruct ticket\n", i % 3 == 1 ? "object" : "leaked", tickets[i]);
		if (i % 3 != 1)
			tickets[i] = NULL;
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	fill();
	size_t used = 0, unused = 0;
	for (struct slab *slab = pool_slabs; slab; slab = slab->next) {
		used += 1 + __builtin_popcountl(slab->used);
		unused += __builtin_popcountl(~slab->used);
	}
	truth_say("heap\tpool\tused_count\t%zu\t0\nheap\tpool\tfree_count\t%zu\t0\n", used, unused);
	if (getenv("CYCLE"))
		pool_slabs->next->next->next = pool_slabs->next;
	truth_ready();
}
