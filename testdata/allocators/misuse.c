/* Damages the heap in the way that $FAULT names, and prints where in the truth file's first line.
 * build: ${CC:-cc} -g -O2 -fno-builtin -w -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "truth.h"

enum { BLOCKS = 40, SIZE = 76, VICTIM = 20 };

char *blocks[BLOCKS];

int main(int argc, char **argv)
{
	const char *fault = getenv("FAULT");
	truth_open(argv[argc - 1]);
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = calloc(1, SIZE);
	char *victim = blocks[VICTIM];
	if (strcmp(fault, "overflow") == 0) {
		memset(victim, 'x', SIZE + 4);
		truth_say("%p\n", victim + SIZE);
	} else {
		free(victim);
		free(blocks[VICTIM + 1]);
		if (strcmp(fault, "double-free") == 0)
			free(victim);
		else
			memset(victim, 'x', 8);
		truth_say("%p\n", victim);
	}
	for (int i = 0; i < VICTIM; i++)
		truth_say("%p\n", blocks[i]);
	truth_ready();
}
