// A collector keeps per-device statistics in a static table sized for the largest possible site, and its reset
// writes to every row. The function-local static histograms is all resident though 40 devices exist.
// build: ${CC:-cc} -g -O2 -Wall -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
#include "truth.h"

static size_t resident(void)
{
	size_t pages = 0;
	FILE *statm = fopen("/proc/self/statm", "r");
	if (!statm || fscanf(statm, "%*u %zu", &pages) != 1)
		abort();
	fclose(statm);
	return pages * sysconf(_SC_PAGESIZE);
}

#define MAX_DEVICES 4096

struct latency_histogram {
	unsigned long minimum, maximum;
	unsigned bins[2][1400];
};

struct sample {
	struct sample *next;
	double values[60];
};

struct device {
	char name[24];
	struct latency_histogram *latency;
	struct sample *recent;
};
static struct device devices[MAX_DEVICES];
static unsigned char receive_area[3 << 20];

static struct latency_histogram *histogram_of(int device)
{
	static struct latency_histogram histograms[MAX_DEVICES];
	return &histograms[device];
}

__attribute__((noinline)) static void reset_statistics(void)
{
	for (int i = 0; i < MAX_DEVICES; i++)
		*histogram_of(i) = (struct latency_histogram){.minimum = -1ul};
}

int main(int argc, char **argv)
{
	truth_open(argv[1]);
	KEEP(memset(receive_area, 7, sizeof receive_area));
	for (int n = 0; n < 30000; n++) {
		struct device *device = &devices[n % 40];
		struct sample *sample = calloc(1, sizeof *sample);
		sprintf(device->name, "disk%d", n % 40);
		device->latency = histogram_of(n % 40);
		sample->next = device->recent;
		device->recent = sample;
	}
	size_t before = resident();
	reset_statistics();
	truth_say("cause\t\\bhistograms\\b|latency_histogram\t%zu\t25\n", resident() - before);
	truth_ready();
	KEEP(devices);
}
