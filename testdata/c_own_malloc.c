/* A program on an allocator of its own, which no walker knows.
 * build: ${CC:-cc} -g -O1 -fno-builtin $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"
#include <sys/mman.h>

enum { ROOM = 8 << 20, USED = 4 << 20 };

void *kept;

void *malloc(size_t size)
{
	static char *next;
	if (!next)
		next = mmap(NULL, ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *block = next;
	next += (size + 15) / 16 * 16;
	return block;
}

void free(void *ptr)
{
}

int main(void)
{
	kept = memset(malloc(USED), 1, USED);
	truth_ready();
}
