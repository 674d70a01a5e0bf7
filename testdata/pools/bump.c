/* build: ${CC:-gcc} -g -O1 $FLAGS -I"$KIT" -o "$OUT" "$SRC" */
/*
 * A compiler with a bump allocator of its own. $LAYOUT says how that keeps its chunks: chain, table, records, one
 * or mapping. Dead values lie between the live ones, $DEAD_TREES for each function.
 * With $FORGET it keeps no pointer to its chunks in the end.
 */
#include "truth.h"

#include <sys/mman.h>

enum { CHUNK_SIZE = 32 << 10, LONE_CHUNK_SIZE = 32 << 20, MOST_CHUNKS = 2000, FUNCTIONS = 1500 };

struct chunk {
	struct chunk *previous;
	size_t size;
	char bytes[];
};

struct record {
	struct record *next;
	char *bytes;
};

struct arena {
	char *next, *end;
	struct chunk *chain;
	char **table;
	size_t count;
	struct record *records;
	void *only;
};

struct expression {
	int operation;
	struct expression *left, *right;
	double value;
};

struct parameter {
	char *name;
	long flags;
};

struct source {
	char text[2000];
};

struct function {
	struct function *next;
	char *name;
	struct expression *body;
	struct parameter *parameters;
	int parameter_count;
	struct source *source; /* from malloc */
};

struct arena arena;
struct function *functions;
struct source *prelude; /* to which only dead functions point */
static unsigned seed = 1;

static unsigned below(unsigned limit)
{
	return (unsigned)rand_r(&seed) % limit;
}

static void grow(const char *layout)
{
	size_t size = CHUNK_SIZE;
	if (!strcmp(layout, "chain")) {
		struct chunk *chunk = malloc(sizeof *chunk + size);
		*chunk = (struct chunk){arena.chain, size};
		arena.chain = chunk;
		arena.next = chunk->bytes;
	} else if (!strcmp(layout, "table")) {
		arena.table = arena.table ? arena.table : calloc(MOST_CHUNKS, sizeof *arena.table);
		arena.next = arena.table[arena.count++] = malloc(size);
	} else if (!strcmp(layout, "records")) {
		struct record *record = malloc(sizeof *record);
		*record = (struct record){arena.records, malloc(size)};
		arena.records = record;
		arena.next = record->bytes;
	} else {
		size = LONE_CHUNK_SIZE;
		arena.next = arena.only = !strcmp(layout, "one") ? malloc(size)
		                                                 : mmap(NULL, size, PROT_READ | PROT_WRITE,
		                                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	}
	arena.end = arena.next + size;
}

/* With NULL for its type, the value will be dead. */
static void *take(size_t size, const char *type)
{
	size_t rounded = (size + 7) & ~(size_t)7;
	if ((size_t)(arena.end - arena.next) < rounded)
		grow(getenv("LAYOUT"));
	void *value = memset(arena.next, 0, rounded);
	arena.next += rounded;
	if (type)
		truth_say("object\t%p\t%zu\t%s\n", value, size, type);
	return value;
}

static char *name(const char *stem, int is_live)
{
	char text[64];
	size_t size = snprintf(text, sizeof text, "%s_%u", stem, below(1U << below(30))) + 1;
	return memcpy(take(size, is_live ? "char\\[\\]" : NULL), text, size);
}

static struct expression *parse(unsigned depth, int is_live)
{
	struct expression *expression = take(sizeof *expression, is_live ? "struct expression" : NULL);
	*expression = (struct expression){.operation = (int)below(9), .value = below(1000) / 8.0};
	if (!below(4))
		name("a token that is not needed any more", 0);
	if (depth && below(5)) {
		expression->left = parse(depth - 1, is_live);
		expression->right = parse(depth - 1, is_live);
	}
	return expression;
}

static struct function *compile(int is_live)
{
	struct function *function = take(sizeof *function, is_live ? "struct function" : NULL);
	function->name = name("function", is_live);
	function->parameter_count = 2 + (int)below(4);
	function->parameters = take(function->parameter_count * sizeof *function->parameters,
	                            is_live ? "struct parameter\\[\\]" : NULL);
	name("a comment between the parameters and their names", 0);
	for (int i = 0; i < function->parameter_count; i++)
		function->parameters[i] = (struct parameter){name("parameter", is_live), i};
	function->body = parse(3, is_live);
	function->source = !is_live ? prelude : below(50) ? NULL : LIVE(struct source);
	return function;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	prelude = LIVE(struct source);
	truth_retained("prelude");
	int dead_trees = getenv("DEAD_TREES") ? atoi(getenv("DEAD_TREES")) : 1;
	for (int i = 0; i < FUNCTIONS; i++) {
		struct function *function = compile(1);
		function->next = functions;
		functions = function;
		for (int dead = 0; dead < dead_trees; dead++)
			compile(0);
	}
	if (getenv("FORGET"))
		arena = (struct arena){0};
	truth_ready();
}
