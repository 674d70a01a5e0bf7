/* A server with a steady live set, whose THREADS threads allocate all the time. It keeps RECORDS records of about
 * 1 KiB. Each request takes and frees some blocks of its own, and with MODE set it also replaces a record:
 *   table   any one, in an array of buckets       queue   the oldest, in a singly linked list
 * Each line on stdin is answered with the longest that a ticking thread was kept waiting since the last, in ms.
 * build: ${CC:-cc} -g -O2 -pthread -fno-builtin $FLAGS "$SRC" -o "$OUT"
 * run: exec nice "$OUT"
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BLOCKS_OF_A_REQUEST = 64, BODY_BYTES = 960, TICK_MICROSECONDS = 200 };

struct record {
	struct record *next;
	long number;
	char *body;
};

static struct record *_Atomic *buckets;
static struct {
	pthread_mutex_t lock;
	struct record *oldest, **end;
} backlog = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &backlog.oldest};
static long record_count, requests_for_a_record;
static int is_queue, is_table;
static _Atomic double longest_wait;

static long setting(const char *name, long usual)
{
	return getenv(name) ? atol(getenv(name)) : usual;
}

static struct record *record_new(long number)
{
	struct record *record = malloc(sizeof *record);
	*record = (struct record){.number = number,
	                          .body = memset(malloc(BODY_BYTES), 'a' + (int)(number % 26), BODY_BYTES)};
	return record;
}

static void record_free(struct record *record)
{
	free(record->body);
	free(record);
}

static void append(struct record *record)
{
	*backlog.end = record;
	backlog.end = &record->next;
}

static void replace_oldest(struct record *record)
{
	pthread_mutex_lock(&backlog.lock);
	append(record);
	struct record *oldest = backlog.oldest;
	backlog.oldest = oldest->next;
	pthread_mutex_unlock(&backlog.lock);
	record_free(oldest);
}

static void *serve(void *id)
{
	void *blocks[BLOCKS_OF_A_REQUEST] = {0};
	unsigned seed = (uintptr_t)id;
	for (long request = 0;; request++) {
		for (int i = 0; i < BLOCKS_OF_A_REQUEST; i++) {
			void **block = &blocks[rand_r(&seed) % BLOCKS_OF_A_REQUEST];
			size_t size = 1 + rand_r(&seed) % (8U << rand_r(&seed) % 10);
			free(*block);
			*block = memset(malloc(size), 1, size);
		}
		if (request % requests_for_a_record)
			continue;
		if (is_queue)
			replace_oldest(record_new(request));
		if (is_table)
			record_free(atomic_exchange(&buckets[rand_r(&seed) % record_count], record_new(request)));
	}
	return NULL;
}

static double milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* With real-time priority, which takes root, only a stop keeps it waiting. */
static void *tick(void *unused)
{
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 2});
	for (double last = milliseconds();; usleep(TICK_MICROSECONDS)) {
		double now = milliseconds();
		if (now - last > longest_wait)
			longest_wait = now - last;
		last = now;
	}
	return unused;
}

int main(void)
{
	record_count = setting("RECORDS", 20000);
	requests_for_a_record = setting("REQUESTS_FOR_A_RECORD", 16);
	is_queue = strcmp(getenv("MODE") ?: "", "queue") == 0;
	is_table = strcmp(getenv("MODE") ?: "", "table") == 0;
	buckets = is_queue ? NULL : calloc(record_count, sizeof *buckets);
	for (long i = 0; i < record_count; i++)
		if (is_queue)
			append(record_new(i));
		else
			buckets[i] = record_new(i);
	pthread_t thread;
	for (uintptr_t id = 0; id < (uintptr_t)setting("THREADS", 2); id++)
		pthread_create(&thread, NULL, serve, (void *)id);
	if (getenv("TICK"))
		pthread_create(&thread, NULL, tick, NULL);
	dprintf(STDOUT_FILENO, "ready\n");
	for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
		if (byte == '\n')
			dprintf(STDOUT_FILENO, "%.2f\n", atomic_exchange(&longest_wait, 0));
	_exit(0);
}
