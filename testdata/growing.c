/* A server with a steady leak, a cache that fills up and a batch that is flushed again and again. The leak is the
 * smallest of the three. Each line on stdin is a command:
 *   step    one tick passes
 *   run     ticks pass by the clock, $TICKS a second
 *   bounded the same without the leak
 *   swell   it takes 40 MiB at once
 * build: ${CC:-cc} -g -O1 -pthread $FLAGS -I"$KIT" "$SRC" -o "$OUT"
 */
#include "truth.h"

#include <pthread.h>
#include <time.h>

enum { CACHE_SLOTS = 2000, CACHED_PER_TICK = 800, BATCH_TICKS = 3, BATCHED_PER_TICK = 1500, LEAKED_PER_TICK = 200 };
enum { PARTS_OF_A_TICK = 100 };

struct record {
	struct record *next;
	long figures[16];
};

struct page {
	long words[511];
};

struct job {
	struct job *next;
	long arguments[124];
};

struct swelling {
	char bytes[40 << 20];
};

struct record *audit_log;
struct page *page_cache[CACHE_SLOTS];
struct job *batch;
struct swelling *swelling;

static long parts;
static int is_leaking = 1;

static void pass_part_of_a_tick(void)
{
	for (int i = 0; is_leaking && i < LEAKED_PER_TICK / PARTS_OF_A_TICK; i++) {
		struct record *record = calloc(1, sizeof *record);
		record->next = audit_log;
		audit_log = record;
	}
	for (int i = 0; i < CACHED_PER_TICK / PARTS_OF_A_TICK; i++) {
		struct page **slot = &page_cache[(parts * (CACHED_PER_TICK / PARTS_OF_A_TICK) + i) % CACHE_SLOTS];
		*slot = *slot ? *slot : calloc(1, sizeof **slot);
	}
	for (int i = 0; i < BATCHED_PER_TICK / PARTS_OF_A_TICK; i++) {
		struct job *job = calloc(1, sizeof *job);
		job->next = batch;
		batch = job;
	}
	if (++parts % ((long)BATCH_TICKS * PARTS_OF_A_TICK))
		return;
	while (batch) {
		struct job *job = batch;
		batch = job->next;
		free(job);
	}
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// It catches up after a pause, so the rate is the same however busy the machine is.
static void *run(void *unused)
{
	const char *ticks = getenv("TICKS");
	double start = now(), pace = PARTS_OF_A_TICK * (ticks ? strtod(ticks, NULL) : 1);
	for (long first = parts;; usleep(2000))
		while ((double)(parts - first) < (now() - start) * pace)
			pass_part_of_a_tick();
	return unused;
}

int main(void)
{
	pthread_t thread;
	char line[16];
	setbuf(stdout, NULL);
	puts("ready");
	while (fgets(line, sizeof line, stdin)) {
		for (int i = 0; strcmp(line, "step\n") == 0 && i < PARTS_OF_A_TICK; i++)
			pass_part_of_a_tick();
		is_leaking = is_leaking && strcmp(line, "bounded\n") != 0;
		if (strcmp(line, "run\n") == 0 || strcmp(line, "bounded\n") == 0)
			pthread_create(&thread, NULL, run, NULL);
		if (strcmp(line, "swell\n") == 0) {
			swelling = malloc(sizeof *swelling);
			memset(swelling, 1, sizeof *swelling);
		}
		puts("done");
	}
}
