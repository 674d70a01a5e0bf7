/* The program whose snapshot lies beside this file. README.md says how it was taken. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct parcel {
	long weight, height;
};

struct order {
	struct order *next;
	void *goods;
	long number;
} * orders;

static __attribute__((noinline)) void place_order(long number)
{
	struct order *order = malloc(sizeof *order);
	*order = (struct order){.next = orders, .goods = calloc(1, sizeof(struct parcel)), .number = number};
	orders = order;
}

int main(void)
{
	static struct parcel model;
	for (long number = 0; number < 300; number++)
		place_order(number + model.weight);
	puts("ready");
	fflush(stdout);
	return pause();
}
