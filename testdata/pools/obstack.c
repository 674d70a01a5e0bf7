/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" */
/* Obstacks: one in a global and one in a malloc block, with symbols whose names are packed without padding. */
#include "truth.h"

#include <obstack.h>

#define obstack_chunk_alloc malloc
#define obstack_chunk_free free

enum { SYMBOLS = 8000 };

struct symbol {
	struct symbol *next;
	const char *name;
	long address;
};

struct unit {
	struct symbol *symbols;
	struct obstack storage;
};

struct obstack names;
struct unit *unit;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	unit = LIVE(struct unit);
	obstack_init(&unit->storage);
	obstack_init(&names);
	obstack_alignment_mask(&names) = 0;
	for (int i = 0; i < SYMBOLS; i++) {
		char name[40];
		int length = snprintf(name, sizeof name, "a_symbol_named_%d", i);
		struct symbol *symbol = obstack_alloc(&unit->storage, sizeof *symbol);
		*symbol = (struct symbol){unit->symbols, obstack_copy0(&names, name, length), i};
		unit->symbols = symbol;
		truth_say("object\t%p\t%zu\tstruct symbol\n", (void *)symbol, sizeof *symbol);
		truth_say("object\t%p\t1\t(const )?char\\[\\]\n", (void *)symbol->name);
	}
	void *dropped = obstack_alloc(&unit->storage, 50000);
	obstack_free(&unit->storage, dropped);
	truth_say("count\tobstack\tobstack\t2\t0\n");
	truth_say("heap\tobstack\tsystem_bytes\t%d\t0\n",
	          obstack_memory_used(&names) + obstack_memory_used(&unit->storage));
	truth_say("heap\tobstack\tfree_bytes\t%d\t0\n", obstack_room(&names) + obstack_room(&unit->storage));
	if (getenv("DAMAGE"))
		names.chunk->prev->prev->prev =
			!strcmp(getenv("DAMAGE"), "cycle") ? names.chunk->prev : (struct _obstack_chunk *)0x1230;
	truth_ready();
}
