// A stripped simulator that keeps every run of a sweep. Only the runs have names; their many traces have the bytes.
// build: ${CC:-cc} -O1 -s $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

enum { RUNS = 100, TRACES = 40, SAMPLES = 250 };

struct trace {
	struct trace *next;
	double samples[SAMPLES];
};

struct run {
	char *title;
	struct run *previous;
	struct trace *traces;
};

static struct run *runs;

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	for (int i = 0; i < RUNS; i++) {
		struct run *run = malloc(sizeof *run);
		*run = (struct run){.title = malloc(64), .previous = runs};
		sprintf(run->title, "transient analysis %d", i);
		for (int j = 0; j < TRACES; j++) {
			struct trace *trace = calloc(1, sizeof *trace);
			trace->next = run->traces;
			run->traces = trace;
		}
		runs = run;
	}
	KEEP(&runs);
	truth_ready();
}
