// A stripped program with one long list, which has a pointer to each end. The head is at the offset at which a node
// has its line, a line has data of a node's size, and a few nodes have the spare bytes that malloc sometimes gives.
// Where two of those meet, their links look like those of another list, which runs the other way.
// build: ${CC:-cc} -O1 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

enum { LINES = 20000, ODD_ONE_IN = 500, TIMERS = 2000, SPARE = 16 };

struct line {
	long number;
	char *text, *time;
	long flags[8];
};

struct node {
	struct line *line;
#ifdef BACKWARD
	struct node *previous, *next;
#else
	struct node *next, *previous;
#endif
};

struct lines {
	struct node *first, *last;
	long counters[5];
};

struct timer {
	struct timer *next, *previous;
	long due[3];
};

static struct lines *lines;
static struct timer *timers;

static void add_line(int number)
{
	struct node *node = calloc(1, sizeof *node + (number % ODD_ONE_IN == 7 || number == 14008 ? SPARE : 0));
	*node = (struct node){.line = calloc(1, sizeof *node->line), .previous = lines->last};
	*node->line = (struct line){.number = number, .text = calloc(1, 200), .time = calloc(1, 24)};
	snprintf(node->line->text, 200, "Pipeline %d passed", number);
	*(lines->last ? &lines->last->next : &lines->first) = node;
	lines->last = node;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	lines = calloc(1, sizeof *lines);
	for (int i = 0; i < LINES; i++)
		add_line(i);
	for (int i = 0; i < TIMERS; i++) {
		struct timer *timer = calloc(1, sizeof *timer);
		if ((timer->next = timers))
			timers->previous = timer;
		timers = timer;
	}
	KEEP(&lines);
	KEEP(&timers);
	truth_ready();
}
