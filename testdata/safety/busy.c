/* A correct program that is never still: its threads allocate in every way and free for each other, others start
 * and end, one forks, and from time to time one replaces the process with exec. With PLANT set, it leaks one block.
 * With STRIDE set, a single worker goes step by step (stepping.h) to its end, and then the program says `done`.
 * build: ${CC:-cc} -g -O2 -pthread -fno-builtin $FLAGS "$SRC" -o "$OUT"
 * run: exec nice "$OUT"
 */
#define _GNU_SOURCE
#include "stepping.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 2, SLOTS = 512, BURST = 300, PLANTED_BYTES = 72, LARGE = 140000, SECONDS_BETWEEN_EXECS = 3 };

struct entry {
	char *text; /* only its entry holds it, so an entry that is wrongly called free shows as a leak */
	struct entry *next;
};

static struct entry *slots[WORKERS][SLOTS];
static struct entry *_Atomic handed_over;
static char **arguments;

static size_t random_size(unsigned *seed)
{
	if (rand_r(seed) % 64 == 0)
		return LARGE + rand_r(seed) % (2 * LARGE);
	return 1 + rand_r(seed) % (8U << rand_r(seed) % 10);
}

static struct entry *entry_new(unsigned *seed, size_t text_size, struct entry *next)
{
	struct entry *entry = malloc(sizeof *entry);
	*entry = (struct entry){.next = next};
	unsigned way = rand_r(seed) % 16;
	if (way == 0)
		entry->text = aligned_alloc(64, (text_size + 63) & ~(size_t)63);
	else
		entry->text = way == 1 && text_size < LARGE ? calloc(1, text_size) : malloc(text_size);
	memset(entry->text, 1, text_size < 32 ? text_size : 32); /* over the links that it had while it was free */
	return entry;
}

static void entries_free(struct entry *entry)
{
	for (struct entry *next; entry; entry = next) {
		next = entry->next;
		free(entry->text);
		free(entry);
	}
}

/* More blocks of one size than a thread's cache holds. The next worker to come by frees them. */
static void burst(unsigned *seed)
{
	struct entry *list = NULL;
	size_t size = 8U << rand_r(seed) % 7;
	for (int i = 0; i < BURST; i++)
		list = entry_new(seed, size, list);
	entries_free(atomic_exchange(&handed_over, list));
}

static void change(struct entry **row, unsigned *seed)
{
	struct entry **slot = &row[rand_r(seed) % SLOTS];
	if (rand_r(seed) % 200 == 0) {
		burst(seed);
	} else if (*slot && rand_r(seed) % 2) {
		(*slot)->text = realloc((*slot)->text, random_size(seed));
	} else {
		entries_free(*slot);
		*slot = entry_new(seed, random_size(seed), NULL);
	}
}

/* Linux refuses to start a thread, with EAGAIN, while another is in the first part of an exec. */
static pthread_t start_with(const pthread_attr_t *attributes, void *(*body)(void *), uintptr_t argument)
{
	pthread_t thread;
	for (int cause; (cause = pthread_create(&thread, attributes, body, (void *)argument)); usleep(100))
		if (cause != EAGAIN)
			abort();
	return thread;
}

static pthread_t start(void *(*body)(void *), uintptr_t argument)
{
	return start_with(NULL, body, argument);
}

static void *work(void *id)
{
	for (unsigned seed = getpid() + (uintptr_t)id;; usleep(200))
		for (int i = 0; i < 2000; i++)
			change(slots[(uintptr_t)id], &seed);
	return NULL;
}

static void *work_briefly(void *number)
{
	unsigned seed = (uintptr_t)number;
	struct entry *list = NULL;
	for (int i = 0; i < 100; i++)
		list = entry_new(&seed, 1 + rand_r(&seed) % 1000, list);
	entries_free(list);
	return NULL;
}

static void *spawn(void *unused)
{
	pthread_attr_t detached;
	pthread_attr_init(&detached);
	pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
	for (uintptr_t number = 0;; number++) {
		start_with(&detached, work_briefly, number);
		pthread_join(start(work_briefly, number), NULL);
		usleep(1000);
	}
	return unused;
}

static void *fork_and_exec(void *unused)
{
	for (int i = 0; i < SECONDS_BETWEEN_EXECS * 20; i++) {
		usleep(50000);
		pid_t child = fork();
		if (!child && i % 2)
			execl("/bin/true", "true", NULL);
		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
	setenv("AGAIN", "", 1);
	execv("/proc/self/exe", arguments);
	return unused;
}

static void *work_alone(void *unused)
{
	dprintf(STDOUT_FILENO, "ready %d\n", getpid());
	begin_stepping();
	unsigned seed = 1;
	for (int i = 0; i < 2 * SLOTS; i++)
		change(slots[0], &seed);
	for (int i = 0; i < SLOTS; i++) {
		entries_free(slots[0][i]);
		slots[0][i] = NULL;
	}
	return unused;
}

/* Far below the frames that will live on, so that no stale word keeps it. */
__attribute__((noinline)) static void plant(void)
{
	volatile char depth[16384];
	depth[0] = 0;
	memset(malloc(PLANTED_BYTES + depth[0]), 0, PLANTED_BYTES);
}

int main(int argc, char **argv)
{
	arguments = argv;
	if (getenv("STRIDE"))
		prepare_stepping(atol(getenv("STRIDE")));
	if (getenv("PLANT"))
		plant();
	if (stride) {
		free(malloc(1));
		pthread_join(start(work_alone, 0), NULL);
		dprintf(STDOUT_FILENO, "done\n");
	} else {
		for (uintptr_t id = 0; id < WORKERS; id++)
			start(work, id);
		start(spawn, 0);
		start(fork_and_exec, 0);
		if (!getenv("AGAIN"))
			dprintf(STDOUT_FILENO, "ready\n");
	}
	for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
		continue;
	_exit(0);
}
