// Containers of the program's own, which only hints can describe. The hints are in test_containers.py, and that for
// app::Array is the example in docs/architecture.md.
// build: ${CXX:-c++} -std=c++17 -g -O1 -I"$KIT" "$SRC" -o "$OUT"
#include "tally.h"

// Plain numbers of one size, so that only a declaration can tell which of them a block is.
struct Item {
	long numbers[5];
};
struct Twin {
	long numbers[5];
};

namespace app
{
template <class T> struct Array {
	void *items;
	size_t count, capacity;
};
} // namespace app

typedef struct {
	Item **items;
	unsigned count, capacity;
} shelf_t;

struct cache {
	Item *last;
};
struct owner {
	Item *item;
};

enum kind { NUMBER, ITEM };
struct cell {
	enum kind kind;
	union {
		long number;
		Item *item;
		Twin *twin;
	} as;
};

constexpr int N = 100;

app::Array<Item *> array;
shelf_t shelf;
Item *keepers[N];
struct cache caches[N];
Item *watchers[N];
struct owner owners[N];
struct cell cells[2 * N];

static Item *new_item()
{
	Item *item;
	AS("Item", item = new Item());
	return item;
}

int main(int argc, char **argv)
{
	FILL("array", 1) AS(R"(Item \*\[\])", array = {new Item *[4 * N](), N, 4 * N});
	FILL("array", N) static_cast<Item **>(array.items)[i] = new_item();
	FILL("shelf", 1) AS(R"(Item \*\[\])", shelf = {new Item *[2 * N](), N, 2 * N});
	FILL("shelf", N) shelf.items[i] = new_item();
	// Each of these is also in unused capacity, in a cache, and in an arm that is not in use.
	FILL("keepers", N) cells[N + i].as.item = caches[i].last = shelf.items[N + i] = keepers[i] = new_item();
	FILL("owners", N) watchers[i] = owners[i].item = new_item();
	FILL("cells", N) cells[i] = {ITEM, {.item = new_item()}};
	tally_ready(argv[argc - 1]);
}
