/* What only jemalloc's own interface can do: an arena of the program's, and a cache that belongs to no thread.
 * build: ${CC:-cc} -g -O2 -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "truth.h"

#include <jemalloc/jemalloc.h>

enum { BLOCKS = 1000, SIZE = 96 };

void *blocks[BLOCKS];

static unsigned create(const char *control)
{
	unsigned number;
	size_t size = sizeof number;
	if (mallctl(control, &number, &size, NULL, 0))
		abort();
	return number;
}

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	unsigned arena = create("arenas.create");
	int cache = MALLOCX_TCACHE(create("tcache.create"));
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = mallocx(SIZE, MALLOCX_ARENA(arena) | cache);
	for (int i = 0; i < BLOCKS; i += 2) {
		truth_claim("object", blocks[i], SIZE, "*");
		truth_say("freed\t%p\n", blocks[i + 1]);
		dallocx(blocks[i + 1], cache);
	}
	truth_ready();
}
