/* build: ${CC:-gcc} -O1 -s -I"$KIT" -o "$OUT" "$SRC" -pthread $(pkg-config --cflags --libs gobject-2.0) */
/* GObjects and slices, in a stripped program. HEAP names the heap in which they should be found. */
#include "truth.h"

#include <glib-object.h>

enum { COUNT = 3000, SIZES = 63, PER_SIZE = 200 };

typedef struct {
	GObject parent;
	long legs;
} ZooAnimal;
typedef GObjectClass ZooAnimalClass;
G_DEFINE_TYPE(ZooAnimal, zoo_animal, G_TYPE_OBJECT)

/* Its private part puts the instance far into its block. */
typedef ZooAnimal ZooOtter;
typedef ZooAnimalClass ZooOtterClass;
typedef struct {
	char diary[300];
} ZooOtterPrivate;
G_DEFINE_TYPE_WITH_PRIVATE(ZooOtter, zoo_otter, zoo_animal_get_type())

/* Too large for a slice. */
typedef struct {
	ZooAnimal parent;
	char bulk[5000];
} ZooWhale;
typedef ZooAnimalClass ZooWhaleClass;
G_DEFINE_TYPE(ZooWhale, zoo_whale, zoo_animal_get_type())

#define NOTHING_TO_SET_UP(prefix, Type)                                                                            \
	static void prefix##_class_init(Type##Class *class)                                                        \
	{                                                                                                          \
	}                                                                                                          \
	static void prefix##_init(Type *self)                                                                      \
	{                                                                                                          \
	}
NOTHING_TO_SET_UP(zoo_animal, ZooAnimal)
NOTHING_TO_SET_UP(zoo_otter, ZooOtter)
NOTHING_TO_SET_UP(zoo_whale, ZooWhale)

void *animals[3][COUNT], *slices[SIZES][PER_SIZE], *specs[50];
GList *classes;
static pthread_barrier_t freed;

static void make_animals(void **slots, GType type, int private_size, const char *heap)
{
	GTypeQuery query;
	g_type_query(type, &query);
	for (int i = 0; i < COUNT; i++)
		slots[i] = g_object_new(type, NULL);
	for (int i = 0; i < COUNT; i++) {
		if (i < COUNT / 3 && i % 2)
			g_clear_object(&slots[i]);
		else
			truth_say("object\t%p\t%u\t%s\n", (char *)slots[i] - private_size, query.instance_size,
			          query.type_name);
	}
	truth_say("count\t%s\t%s\t%d\t0\n", heap, query.type_name, COUNT - COUNT / 6);
}

/* Enough of each size to fill this thread's magazines and some shared ones. */
static void free_slices(int first)
{
	for (int size = 0; size < SIZES; size++) {
		for (int i = first; i < PER_SIZE / 2; i += 2) {
			g_slice_free1(16 * (size + 1), slices[size][i]);
			truth_say("freed\t%p\n", slices[size][i]);
			slices[size][i] = NULL;
		}
	}
}

static void *free_and_stay(void *unused)
{
	g_slice_free1(16, g_slice_alloc(16));
	pthread_barrier_wait(&freed);
	pthread_barrier_wait(&freed);
	free_slices(1);
	pthread_barrier_wait(&freed);
	pause();
	return NULL;
}

static void make_slices(void)
{
	pthread_t thread;
	pthread_barrier_init(&freed, NULL, 2);
	pthread_create(&thread, NULL, free_and_stay, NULL);
	pthread_barrier_wait(&freed);
	for (int size = 0; size < SIZES; size++) {
		for (int i = 0; i < PER_SIZE; i++) {
			slices[size][i] = g_slice_alloc0(16 * (size + 1));
			if (i >= PER_SIZE / 2)
				truth_say("object\t%p\t%d\t*\n", slices[size][i], 16 * (size + 1));
		}
	}
	pthread_barrier_wait(&freed);
	pthread_barrier_wait(&freed);
	free_slices(0);
}

/* Whole slabs to which nothing points. */
static void lose_slices(void)
{
	for (int i = 0; i < 5000; i++)
		g_slice_alloc0(400);
}

int main(int argc, char **argv)
{
	const char *heap = getenv("HEAP");
	truth_open(argv[1]);
	int private_size = -g_type_class_get_instance_private_offset(g_type_class_ref(zoo_otter_get_type()));
	make_animals(animals[0], zoo_animal_get_type(), 0, heap);
	make_animals(animals[1], zoo_otter_get_type(), private_size, heap);
	make_animals(animals[2], zoo_whale_get_type(), 0, "glibc");
	for (int i = 0; i < 50; i++)
		specs[i] = g_param_spec_int("legs", NULL, NULL, 0, 8, 4, G_PARAM_READABLE);
	truth_say("count\t%s\tGParamInt\t50\t0\n", heap);
	/* Each node has the size of a ZooAnimal, and begins as one does. */
	for (int i = 0; i < 100; i++)
		classes = g_list_append(classes, g_type_class_peek(zoo_animal_get_type()));
	make_slices();
	if (getenv("FREE_TWICE")) {
		void *slice = g_slice_alloc(16);
		g_slice_free1(16, slice);
		g_slice_free1(16, slice);
	}
	if (getenv("LOSE"))
		lose_slices();
	truth_ready();
}
