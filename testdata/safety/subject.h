/* What awkward.c and damaged.c share. `PROGRAM MODE N` builds the global `list` of N `struct node` in rising
 * address order, does what MODE says, and prints `ready`. It answers the line `where` with the ends of the list and
 * the address or thread that the mode is about. At any other line it examines itself, and answers `ok SIGNALS` or
 * `harmed: HOW`.
 *
 * It allocates nothing else of the size of a node, leaks nothing, and prints without allocating.
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { PAGE = 4096, SPARE_BYTES = 104 };

struct node {
	struct node *next;
	long id;
	char label[24];
};

struct node *list;

static long wanted;
static void *volatile spares[32]; /* blocks to mistreat, with half of the list on either side */
static uintptr_t mark;
static const char *_Atomic harm;
static atomic_long beats, signals_received;

static void require(int condition, const char *what)
{
	if (!condition) {
		perror(what);
		_exit(1);
	}
}

static void say(const char *format, ...)
{
	char line[128];
	va_list arguments;
	va_start(arguments, format);
	int length = vsnprintf(line, sizeof line, format, arguments);
	va_end(arguments);
	require(write(STDOUT_FILENO, line, length) == length, "write");
}

static inline pthread_t start(void *(*body)(void *), uintptr_t argument)
{
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	errno = pthread_create(&thread, &attributes, body, (void *)argument);
	require(errno == 0, "pthread_create");
	return thread;
}

static inline void *map(size_t bytes, int protection, int flags)
{
	void *memory = mmap(NULL, bytes, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	require(memory != MAP_FAILED, "mmap");
	return memory;
}

static void build_list(void)
{
	struct node **link = &list;
	for (long id = 0; id < wanted; id++) {
		if (id == wanted / 2)
			for (size_t i = 0; i < LENGTH(spares); i++)
				spares[i] = malloc(SPARE_BYTES);
		struct node *added = malloc(sizeof *added);
		require(added != NULL, "malloc");
		*added = (struct node){.id = id, .label = "one of many"};
		*link = added;
		link = &added->next;
	}
}

static struct node *nth(long index)
{
	struct node *at = list;
	while (index--)
		at = at->next;
	return at;
}

static void announce(void)
{
	say("%p %p %#lx\n", (void *)list, (void *)nth(wanted - 1), (unsigned long)mark);
}

static void examine(void)
{
	long count = 0;
	for (struct node *at = list; at && at->id == count; at = at->next)
		count++;
	if (count != wanted)
		harm = "the list changed";

	long before = beats;
	for (int waited = 0; before && beats == before && !harm; waited++) {
		if (waited == 5000)
			harm = "the busy threads make no progress";
		usleep(1000);
	}
}

static void serve(void)
{
	char request[16];
	ssize_t got;
	say("ready %ld\n", syscall(SYS_gettid)); /* the first thread may have ended */
	while ((got = read(STDIN_FILENO, request, sizeof request)) != 0) {
		require(got > 0, "read was interrupted");
		examine();
		if (request[0] == 'u') /* undumpable */
			prctl(PR_SET_DUMPABLE, 0);
		if (request[0] == 'w')
			announce();
		else if (harm)
			say("harmed: %s\n", harm);
		else
			say("ok %ld\n", (long)signals_received);
	}
	_exit(0);
}

struct mode {
	const char *name;
	void (*enter)(void);
};

static int run(const struct mode *modes, size_t count, int argc, char **argv)
{
	wanted = argc == 3 ? atol(argv[2]) : 0;
	for (size_t i = 0; wanted > 0 && i < count; i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		void *volatile only_on_stack = malloc(200); /* looks leaked in a core that lost its stack */
		build_list();
		modes[i].enter();
		serve();
		free(only_on_stack);
	}
	fputs("usage: PROGRAM MODE N\n", stderr);
	return 2;
}
