/* A stripped program, whose first block keeps the start of some shared memory beside a pointer to another block.
 * build: ${CC:-cc} -s -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <sys/mman.h>

enum { SHARED_BYTES = 32 << 20 };

struct segment {
	char *name;
	void *shared;
} * segment;

int main(int argc, char **argv)
{
	segment = malloc(sizeof *segment);
	segment->name = strdup("the only segment");
	segment->shared = mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	memset(segment->shared, 1, SHARED_BYTES);
	truth_open(argv[argc - 1]);
	truth_ready();
}
