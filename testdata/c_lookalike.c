/* A mapping of the program's own whose first words look like the header of a chunk that malloc has mapped.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <sys/mman.h>

enum { SIZE = 64 << 20, IS_MAPPED = 2 };

size_t *own;
void *real;

int main(int argc, char **argv)
{
	truth_open(argv[argc - 1]);
	real = live(1 << 20, "*");
	own = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	own[1] = SIZE | IS_MAPPED;
	truth_say("freed\t%p\nheap\tglibc\tused_bytes\t%d\t1\n", (void *)(own + 2), 1 << 20);
	truth_ready();
}
