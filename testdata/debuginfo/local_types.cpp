// Two files that each have an `Entry` in an anonymous namespace, in containers whose names are then the same too.
// build: for kind in Apple Invoice; do ${CXX:-g++} -g -O1 -DKIND=$kind -c "$SRC" -o $kind.o; done; ${CXX:-g++} -g -I"$KIT" "$SRC" Apple.o Invoice.o -o "$OUT"
#include <vector>

void claim(void *object, unsigned long size, const char *type);

#ifdef KIND
#define TEXT_OF(word) #word
#define TEXT(word) TEXT_OF(word)

struct KIND {
	long a, b, c;
	static void fill(int count);
};

namespace
{
struct Entry {
	long key;
	KIND *item;
};

std::vector<Entry> entries;
} // namespace

void KIND::fill(int count)
{
	for (int i = 0; i < count; i++) {
		entries.push_back({i, new KIND()});
		claim(entries.back().item, sizeof(KIND), TEXT(KIND));
	}
}
#else
#include "truth.h"

struct Apple {
	long a, b, c;
	static void fill(int count);
};

struct Invoice {
	long a, b, c;
	static void fill(int count);
};

void claim(void *object, unsigned long size, const char *type)
{
	truth_claim("object", object, size, type);
}

int main(int, char **argv)
{
	truth_open(argv[1]);
	Apple::fill(300);
	Invoice::fill(500);
	truth_ready();
}
#endif
