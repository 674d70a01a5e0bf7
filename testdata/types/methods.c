/* Structs of one layout, which only their functions, their tags or what they own tell apart.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

enum { COUNT = 40 };

// Siblings, with a table of methods each.
struct shape {
	const struct shape_class *class;
	struct shape *next;
};
struct shape_class {
	double (*area)(struct shape *);
};
struct square {
	struct shape shape;
	double side;
};
struct disc {
	struct shape shape;
	double radius;
};

static double square_area(struct shape *shape)
{
	struct square *square = (struct square *)shape;
	return square->side * square->side;
}

static double disc_area(struct shape *shape)
{
	struct disc *disc = (struct disc *)shape;
	return 3.14 * disc->radius * disc->radius;
}

static const struct shape_class square_class = {.area = square_area}, disc_class = {.area = disc_area};
struct shape *shapes;

// Twins behind one `void *`, with a callback each.
struct upload {
	long sent, total;
};
struct download {
	long received, expected;
};
struct task {
	long (*left)(void *);
	void *context;
} tasks[2 * COUNT];

static long upload_left(void *context)
{
	struct upload *upload = context;
	return upload->total - upload->sent;
}

static long download_left(void *context)
{
	struct download *download = context;
	return download->expected - download->received;
}

// Twins in a union, whose arms are named like the tags.
struct branch {
	long test, target;
};
struct loop {
	long test, rounds;
};
struct statement {
	enum { STATEMENT_IF, STATEMENT_DO } kind;
	union {
		struct branch *If;
		struct loop *Do;
	};
} statements[2 * COUNT];

// A `char *` that old code uses for anything.
struct account {
	long id;
	char *owner;
	double balance;
};
char *values[2 * COUNT];

static char *text(void)
{
	return strcpy(live(20, "char\\[\\]"), "somebody by a name");
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (long i = 0; i < COUNT; i++) {
		struct square *square = LIVE(struct square);
		struct disc *disc = LIVE(struct disc);
		*square = (struct square){{&square_class, shapes}, 1.5};
		*disc = (struct disc){{&disc_class, &square->shape}, 2.5};
		shapes = &disc->shape;

		struct upload *upload = LIVE(struct upload);
		struct download *download = LIVE(struct download);
		*upload = (struct upload){i + 1, 100};
		*download = (struct download){i + 1, 200};
		tasks[2 * i] = (struct task){upload_left, upload};
		tasks[2 * i + 1] = (struct task){download_left, download};

		statements[2 * i] = (struct statement){.kind = STATEMENT_IF, .If = LIVE(struct branch)};
		statements[2 * i + 1] = (struct statement){.kind = STATEMENT_DO, .Do = LIVE(struct loop)};

		struct account *account = LIVE(struct account);
		*account = (struct account){1000 + i, text(), 12.5};
		values[2 * i] = (char *)account;
		values[2 * i + 1] = text();
	}
	truth_ready();
}
