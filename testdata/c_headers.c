/* Blocks that are more than the struct which their pointers name.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

enum { COUNT = 300 };

// A header with its text in the same block, behind a union. Its twin has no text there.
struct atom {
	unsigned flags, references;
	void *text;
};
struct twin {
	unsigned first, second;
	void *other;
};
struct slot {
	struct slot *next;
	union {
		void *pointer;
		double number;
	} value;
};

struct atom *keywords[4];
struct twin *no_twin;
struct slot *slots;

static struct atom *make_atom(int number)
{
	struct atom *atom = live(sizeof *atom + 32, "struct atom");
	*atom = (struct atom){2, 1, atom + 1};
	snprintf(atom->text, 32, "the atom that has number %d", number);
	return atom;
}

static void make_atoms(void)
{
	for (int i = 0; i < 4; i++)
		keywords[i] = make_atom(i);
	for (int i = 0; i < COUNT; i++) {
		struct slot *slot = LIVE(struct slot);
		*slot = (struct slot){slots, {make_atom(i)}};
		slots = slot;
	}
}

// Structs that derive from one by repeating its members.
#define HEADER                                                                                                     \
	struct managed *next;                                                                                      \
	unsigned char tag
struct managed {
	HEADER;
};
struct table {
	HEADER;
	char *title;
	double load;
	struct managed *unset;
	long size, capacity;
};
struct closure {
	HEADER;
	void (*run)(void);
	struct table *scope;
};

struct managed *all_managed;

static void make_managed(void)
{
	for (int i = 0; i < COUNT; i++) {
		struct table *table = LIVE(struct table);
		*table = (struct table){all_managed, 1, live_text("title", i), 0.75, NULL, 3, 4};
		if (i % 50 == 0)
			memcpy(&table->unset, "leftover", sizeof(void *));
		struct closure *closure = LIVE(struct closure);
		*closure = (struct closure){(struct managed *)table, 2, make_atoms, table};
		all_managed = (struct managed *)closure;
	}
}

// A wrapper that keeps the size before each block, with a void pointer and an intrusive list on top of it.
struct column {
	char *name;
	double weight;
	int (*compare)(const char *, const char *);
};
struct link {
	struct link *next, *previous;
};
struct cursor {
	long position;
	struct column *column;
	struct link link;
};

void *columns[COUNT];
struct link cursors;

static void *sized(size_t size, const char *type)
{
	size_t *block = live(sizeof *block + size, type);
	*block = size;
	return block + 1;
}

static void make_sized(void)
{
	for (int i = 0; i < COUNT; i++) {
		struct column *column = columns[i] = sized(sizeof *column, "struct column");
		*column = (struct column){strcpy(sized(16, "char\\[\\]"), "a column's name"), 0.5, strcmp};
		struct cursor *cursor = sized(sizeof *cursor, "struct cursor");
		*cursor = (struct cursor){i + 1, column, {cursors.next}};
		cursors.next = &cursor->link;
	}
}

// An entry that is in a hash chain by its start, which is declared wrongly, and in a list by its middle.
struct chain {
	struct chain *next;
	unsigned hash;
};
struct word {
	struct chain chain;
	char letters[];
};
struct ring {
	struct ring *next;
};
struct cached {
	struct {
		struct cached *table;
		char *unset[3];
	} chain;
	struct table *owner;
	struct ring ring;
	double cost;
};

struct chain *buckets[COUNT];
struct ring ring;
struct word *no_word;

static void make_cached(void)
{
	struct table *owner = (struct table *)all_managed->next;
	for (int i = 0; i < COUNT; i++) {
		struct cached *cached = LIVE(struct cached);
		*cached = (struct cached){.owner = owner, .ring = ring, .cost = 1.5};
		memset(cached->chain.unset, 'x', i % 4 * sizeof(char *));
		ring.next = &cached->ring;
		buckets[i] = (struct chain *)cached;
	}
}

// Structs that are carved from a chunk's bytes, and own blocks in turn.
struct chunk {
	size_t used;
	char bytes[];
};
struct carved {
	struct carved *next;
	struct column *owned;
};

struct chunk *chunk;
struct carved *all_carved;

static void make_carved(void)
{
	chunk = live(sizeof *chunk + COUNT * sizeof *all_carved, "struct (chunk|carved\\[\\])");
	for (int i = 0; i < COUNT; i++, chunk->used += sizeof *all_carved) {
		struct carved *carved = (struct carved *)(chunk->bytes + chunk->used);
		*carved = (struct carved){all_carved, LIVE(struct column)};
		all_carved = carved;
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	make_atoms();
	make_managed();
	make_sized();
	make_cached();
	make_carved();
	truth_ready();
}
