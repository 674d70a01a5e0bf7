/* A program for --run: it ends in the way that its argument names, and leaks 3 orders with their notes first.
 * build: ${CC:-cc} -g -O2 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <pthread.h>

struct order {
	void (*ship)(struct order *);
	char *note;
	long amount[6];
};

struct order *kept;

static void ship(struct order *order)
{
	KEEP(order);
}

__attribute__((noinline)) static struct order *make_order(void)
{
	struct order *order = calloc(1, sizeof *order);
	*order = (struct order){ship, strdup("leave it at the door, please")};
	KEEP(order);
	return order;
}

static void *leak(void *unused)
{
	for (int i = 0; i < 3; i++)
		make_order();
	return unused;
}

static void *hold(void *barrier)
{
	struct order *mine = make_order();
	pthread_barrier_wait(barrier);
	pause();
	KEEP(mine);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	static pthread_barrier_t holding;
	kept = make_order();
	puts("the program's own output");
	fflush(stdout);
	pthread_barrier_init(&holding, NULL, 2);
	pthread_create(&thread, NULL, hold, &holding);
	pthread_barrier_wait(&holding);
	if (strcmp(argv[1], "clean") != 0) {
		pthread_create(&thread, NULL, leak, NULL); /* on a stack that is dead by the end */
		pthread_join(thread, NULL);
	}
	if (strcmp(argv[1], "crash") == 0)
		abort();
	if (strcmp(argv[1], "exec") == 0)
		execl(argv[0], argv[0], "clean", (char *)NULL);
	return strcmp(argv[1], "fail") == 0 ? 7 : 0;
}
