/* Types with a rival of the same size that matches as well, or at first sight better.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "list.h"
#include "options.h"
#include "truth.h"

enum { COUNT = 100 };

struct remark {
	const char *text;
	long column;
	double weight;
};

struct option_table options;
struct origin *no_origin;
struct remark *no_remark;

static void make_options(void)
{
	for (int i = 0; i < COUNT; i++) {
		struct origin *origin = LIVE(struct origin);
		*origin = (struct origin){"settings.ini", i + 1, 0.5};
		struct list *cell = LIVE(struct list);
		*cell = (struct list){options.origins, origin};
		options.origins = cell;
	}
}

// The true type has its link in a union. The rival has it in plain sight, and a second that would not link back.
struct ring {
	struct ring *prev, *next;
};
struct name {
	int references, length;
	union {
		char narrow[0];
		short wide[0];
	} letters;
};
struct object {
	union {
		struct {
			long references;
			struct ring ring;
		} header;
		char flags[8];
	};
	struct object *parent;
	struct name *name;
};
struct promise {
	long state;
	struct ring reactions[2];
};

struct ring objects = {&objects, &objects};
struct object *no_object;
struct promise *no_promise;

static void make_objects(void)
{
	for (struct object *parent = NULL; !parent || parent->header.references < COUNT;) {
		struct name *name = live(sizeof *name + 40, "struct name");
		*name = (struct name){1, 39};
		memset(name + 1, 'n', 39);
		struct object *object = LIVE(struct object);
		*object = (struct object){.parent = parent, .name = name};
		object->header.references = parent ? parent->header.references + 1 : 1;
		object->header.ring = (struct ring){objects.prev, &objects};
		objects.prev->next = &object->header.ring;
		objects.prev = &object->header.ring;
		parent = object;
	}
}

// One large object, of which the start says little.
struct picture {
	long width, height;
	char comment[2000];
	void *pixels, *palette;
	long frames;
	void *profile;
};

void *picture;
struct picture *no_picture;

static void make_picture(void)
{
	picture = LIVE(struct picture);
	*(struct picture *)picture = (struct picture){640, 480, "", calloc(1, 64), calloc(1, 64), 1, calloc(1, 64)};
}

// Of a union's arms, one with a tail of characters fits every block, but numbers are no text.
struct holder {
	union {
		struct name *name;
		long *numbers;
	} as;
};

struct holder holders[COUNT];

static void make_holders(void)
{
	for (int i = 0; i < COUNT; i++) {
		long *numbers = holders[i].as.numbers = live(7 * sizeof *numbers, "long\\[\\]");
		for (int j = 0; j < 7; j++)
			numbers[j] = j + 1;
	}
}

// An arena of two types, in which the pointers to each lie at even distances.
struct origin *origins[COUNT];
struct promise *promises[COUNT];

static void make_arena(void)
{
	struct origin *arena = calloc(3 * COUNT + 1, sizeof *arena);
	arena++;
	for (int i = 0; i < COUNT; i++) {
		origins[i] = arena + 3 * i + i % 2 * 2;
		*origins[i] = (struct origin){"settings.ini", i + 1, 0.5};
		promises[i] = (struct promise *)(arena + 3 * i + !(i % 2));
	}
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	make_options();
	make_objects();
	make_arena();
	make_holders();
	make_picture();
	truth_ready();
}
