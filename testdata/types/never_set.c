// build: ${CC:-cc} -g -O1 $FLAGS -I"$KIT" "$SRC" -o "$OUT"
/* A struct with many numbers that were never set, in a block that held text before. Beside it is a pointer that
 * dangles to a block which has only text. */
#include "truth.h"

struct quad {
	long a, b, c, d;
};

struct bank {
	struct quad first, second, third, fourth;
};

struct queue {
	long length;
	struct queue *next;
};

struct processor {
	struct queue *ready, *waiting;
	struct bank integers, saved, vectors;
};

struct processor *processor, *dangling;
char *text;

static void *with_text(const char *type)
{
	char *block = live(sizeof *processor, type);
	memset(block, 'x', sizeof *processor - 1);
	block[sizeof *processor - 1] = '\0';
	KEEP(block);
	return block;
}

static struct queue *new_queue(void)
{
	struct queue *queue = live(sizeof *queue, "struct queue");
	*queue = (struct queue){.length = 3};
	return queue;
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	processor = with_text("struct processor");
	processor->ready = new_queue();
	processor->waiting = new_queue();
	dangling = (void *)(text = with_text("char\\[\\]"));
	truth_ready();
}
