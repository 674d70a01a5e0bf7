// A stripped terminal that keeps all its history. A line is a row of cells, and points at an interned style.
// build: ${CC:-cc} -O1 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT" -lz
#include "truth.h"

#include <zlib.h>

enum { LINES = 6000, COLUMNS = 80 };

struct cell {
	char flags, foreground, background, character, width;
};

struct line {
	struct line *previous;
	const char *style;
	struct cell *cells;
};

static struct line *history;
static char *styles;
static gzFile transcript;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	transcript = gzopen("/dev/null", "w");
	styles = memcpy(calloc(1, 64), "plain\0compiler-output\0error", sizeof "plain\0compiler-output\0error");
	for (int i = 0; i < LINES; i++) {
		char text[COLUMNS];
		struct line *line = malloc(sizeof *line);
		*line = (struct line){history, styles + sizeof "plain", calloc(COLUMNS, sizeof(struct cell))};
		for (int at = sprintf(text, "2031-05-17 08:%02d:%02d building unit %d", i / 100, i % 60, i); at--;)
			line->cells[at] = (struct cell){0, 8, 8, text[at], 1};
		history = line;
	}
	KEEP(&history);
	KEEP(&styles);
	KEEP(&transcript);
	truth_ready();
}
