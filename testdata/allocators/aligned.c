/* Aligned blocks of many sizes. Beside them lie plain ones that only a pointer to an aligned place inside holds.
 * build: ${CC:-cc} -g -O2 -fno-builtin -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "truth.h"
#include <stdint.h>

enum { EACH = 50, ALIGNMENT = 64, PLAIN_SIZE = 160 };

struct sample {
	_Alignas(256) char bytes[1280];
};

void *blocks[5][EACH];
struct sample *samples[EACH];
char *insides[2][EACH];
void *list;

static void *take(size_t alignment, size_t size, const char *type)
{
	void *block = NULL;
	if (posix_memalign(&block, alignment, size))
		exit(1);
	return truth_claim("object", memset(block, 1, size), size, type);
}

static char *aligned_inside(void *block)
{
	return (char *)block + ALIGNMENT - (uintptr_t)block % ALIGNMENT;
}

/* What the bytes before the aligned place hold must not become a leak. */
__attribute__((noinline)) static void add_plain(int i)
{
	void **holder = live(PLAIN_SIZE, "*");
	holder[1] = live(24, "*");
	insides[0][i] = aligned_inside(holder);

	void **node = live(PLAIN_SIZE, "*");
	node[0] = list;
	list = node;
	insides[1][i] = aligned_inside(node);
}

int main(int argc, char **argv)
{
	static const size_t requests[][2] = {
		{ALIGNMENT, 80}, {128, 600}, {4096, 100}, {4096, 20000}, {65536, 70000}};
	truth_open(argv[argc - 1]);
	for (int i = 0; i < EACH; i++) {
		for (int kind = 0; kind < 5; kind++)
			blocks[kind][i] = take(requests[kind][0], requests[kind][1], "*");
		samples[i] = take(_Alignof(struct sample), sizeof(struct sample), "struct sample");
		add_plain(i);
	}
	truth_ready();
}
