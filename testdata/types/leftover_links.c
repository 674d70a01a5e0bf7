// build: ${CC:-cc} -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* Blocks that were cut from a free chunk keep its link to malloc's bin, in the spare word after a struct of one
 * pointer. Where that pointer is null, the link is all that they hold, and a token would have a pointer there. */
#include "truth.h"

enum { COUNT = 600 };

struct symbol {
	const char *name;
	long line, column, uses;
};

struct entry {
	struct symbol *symbol;
};

struct token {
	long kind;
	void *value;
};

struct symbol symbols[COUNT];
struct entry *last_entry;
struct token *tokens[COUNT];
void *fence;

struct slot {
	void *data;
} table[COUNT];

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < COUNT; i++) {
		tokens[i] = live(sizeof *tokens[i], "struct token");
		*tokens[i] = (struct token){.value = &symbols[i]};
	}
	void *chunk = calloc(COUNT, 64);
	fence = malloc(4096);
	KEEP(chunk);
	free(chunk);
	for (int i = 0; i < COUNT; i++) {
		struct entry *entry = table[i].data = malloc(sizeof *entry);
		truth_claim("object", entry, sizeof *entry, "struct entry");
		entry->symbol = i % 20 ? NULL : &symbols[i];
	}
	truth_ready();
}
