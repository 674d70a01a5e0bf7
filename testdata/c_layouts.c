// build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
// Ways in which real C programs lay a block out other than its declaration says.
#include "truth.h"
#include <stddef.h>

enum { N = 2000 };
#define NEW(type, size) ((type *)live(size, #type))

// A header lies before the address that the program keeps.
struct array_header {
	size_t length, capacity;
	void *index;
	long scratch;
};
struct attempt {
	long at;
	int status;
	float seconds;
	char *host;
};
struct attempt *attempts[N];

// Children lie before the node, and small ones are stored in the word itself.
struct tree;
union subtree {
	unsigned long bits;
	struct tree *node;
};
struct tree {
	unsigned references, extent[6], child_count;
	short symbol, state;
	long costs[3];
};
union subtree files[N / 4];

// The last array is declared huge, and allocated as long as is needed.
struct repeated {
	int used;
	struct attempt *items[1 << 24];
};
struct repeated *histories[N];

// A struct is cut short: a flag says which members a block has.
struct term {
	unsigned flags;
	char *token;
	struct term *left, *right;
	int height, table, column;
	void *info[3];
};
struct term *terms[N];

// Subtypes of one size share a list, and bits in a word of flags tell them apart.
struct object {
	unsigned flags, references;
	struct object *next, *prototype;
	unsigned sizes[4];
};
struct list_object {
	struct object base;
	unsigned length, frozen;
};
struct native_object {
	struct object base;
	int (*call)(void *);
};
struct object *objects;

// Structs that only begin alike lie behind one pointer type, and an enum tells them apart.
enum node_kind { NODE_ELEMENT = 1, NODE_RULE = 15 };
struct model {
	int form, repeats;
	struct model *first;
};
struct element {
	enum node_kind kind;
	struct element *next;
	char *name;
	struct element *scope;
	char *text;
};
struct rule {
	enum node_kind kind;
	struct element *next;
	char *name;
	int form;
	struct model *model;
};
struct element *document;

// The tag of a union is not beside it.
struct point {
	double x, y, z;
};
struct step {
	unsigned char opcode;
	signed char operand_form;
	unsigned short flags;
	int a, b, c;
	union {
		long number;
		char *text;
		struct point *point;
		struct attempt *attempt;
	} operand;
};
struct program {
	struct step *steps;
	int count;
} programs[N / 20];

static int call(void *argument)
{
	return !argument;
}

static struct attempt *new_attempt(int i)
{
	struct attempt *attempt = NEW(struct attempt, sizeof *attempt);
	*attempt = (struct attempt){1700000000 + i, 503, 0.5f, live_text("host", i)};
	return attempt;
}

static union subtree grow(int depth)
{
	unsigned count = depth ? 1 + depth % 3 : 0;
	union subtree *children =
		live(count * sizeof *children + sizeof(struct tree), "struct tree|union subtree\\[\\]");
	for (unsigned i = 0; i < count; i++)
		children[i] = i % 2 ? (union subtree){0x10203} : grow(depth - 1);
	struct tree *tree = (void *)(children + count);
	*tree = (struct tree){1, {0, 40}, count, depth};
	return (union subtree){.node = tree};
}

static struct term *new_term(int i, int depth)
{
	size_t size = depth == 0   ? offsetof(struct term, left)
	              : depth == 1 ? offsetof(struct term, height)
	                           : sizeof(struct term);
	struct term *term = NEW(struct term, size);
	*(unsigned *)term = 1 << depth;
	*(char **)((char *)term + offsetof(struct term, token)) = live_text("column", i);
	if (depth)
		term->left = new_term(i, depth - 1);
	return term;
}

static void add_object(struct object *object, unsigned class)
{
	*object = (struct object){class << 27, 1, objects};
	objects = object;
}

__attribute__((noinline)) static void fill(int i)
{
	size_t count = 1 + i % 5;
	struct array_header *header = live(sizeof *header + count * sizeof(struct attempt),
	                                   "struct attempt(\\[\\])?|struct array_header");
	header->length = header->capacity = count;
	attempts[i] = (void *)(header + 1);
	for (size_t k = 0; k < count; k++)
		attempts[i][k] = (struct attempt){1700000000 + i, 500, 0.25f, live_text("relay", i)};

	if (i < N / 4)
		files[i] = grow(4);

	histories[i] = NEW(struct repeated, offsetof(struct repeated, items) + count * sizeof(void *));
	while (histories[i]->used < (int)count)
		histories[i]->items[histories[i]->used++] = new_attempt(i);

	terms[i] = new_term(i, i % 3);

	struct list_object *list = NEW(struct list_object, sizeof *list);
	add_object(&list->base, 2);
	list->length = i % 5;
	if (i % 14 == 0 || i > N - 100) {
		struct native_object *native = NEW(struct native_object, sizeof *native);
		add_object(&native->base, 3);
		native->call = call;
	}

	struct rule *rule = NEW(struct rule, sizeof *rule);
	*rule = (struct rule){NODE_RULE, document, live_text("rule", i), 3,
	                      NEW(struct model, sizeof(struct model))};
	rule->model->form = 2;
	document = (void *)rule;
	for (int k = 0; k < 3; k++) {
		struct element *element = NEW(struct element, sizeof *element);
		*element = (struct element){NODE_ELEMENT, document, live_text("para", i)};
		document = element;
	}

	if (i < N / 20) {
		programs[i] = (struct program){live(40 * sizeof(struct step), "struct step\\[\\]"), 40};
		for (int k = 0; k < 40; k++) {
			struct step *step = &programs[i].steps[k];
			*step = (struct step){k * 7, -(k % 4), 0, k, i, 0, {k}};
			if (k % 4 == 1)
				step->operand.text = live_text("literal", k);
			if (k % 4 == 2)
				*(step->operand.point = NEW(struct point, sizeof(struct point))) =
					(struct point){1.5, i + 0.5, -2.25};
			if (k % 4 == 3)
				step->operand.attempt = new_attempt(i);
		}
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < N; i++)
		fill(i);
	truth_ready();
}
