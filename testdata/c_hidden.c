/* Types that nothing gives away, for the hints: each struct has a twin of the same shape.
 * build: ${CC:-cc} -g -O2 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

struct width {
	long low, high, step;
};
struct height {
	long low, high, step;
};
struct cell {
	struct cell *next;
	void *value;
};
struct link {
	struct link *next;
};
struct timer {
	long due, period;
	struct link link;
	long fired;
};
struct alarm {
	long due, period;
	struct link link;
	long fired;
};
struct value {
	int kind;
	union {
		struct width *first;
		struct height *second;
	} as;
};
struct huge {
	long numbers[100];
};

struct cell *widths, *heights;
struct link timers;
struct value values[200];
void *settings;
struct timer *no_timer;
struct alarm *no_alarm;
struct huge *nothing_huge;

static void *make_range(void)
{
	struct width *range = malloc(sizeof *range);
	*range = (struct width){1, 2, 3};
	return range;
}

static void push(struct cell **list)
{
	struct cell *cell = malloc(sizeof *cell);
	*cell = (struct cell){*list, make_range()};
	*list = cell;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 100; i++) {
		push(&widths);
		push(&heights);
		push(&heights);
		struct timer *timer = calloc(1, sizeof *timer);
		timer->link.next = timers.next;
		timers.next = &timer->link;
	}
	for (int i = 0; i < 200; i++)
		values[i] = (struct value){i < 50 ? 1 : 2, {make_range()}};
	settings = make_range();
	truth_ready();
}
