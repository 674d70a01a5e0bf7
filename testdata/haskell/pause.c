// Lets ghc_busy.hs say `ready` from places where Haskell cannot print.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static bool should_pause;

void say_ready_and_wait(void)
{
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	_exit(0);
}

static void *watch(void *flag)
{
	while (!*(volatile int *)flag)
		usleep(1000);
	say_ready_and_wait();
	return NULL;
}

void say_ready_once_set(int *flag)
{
	pthread_t thread;
	pthread_create(&thread, NULL, watch, flag);
}

void pause_next_collection(void)
{
	should_pause = true;
}

// A tracer's stop is the only thing here that ends this wait: the runtime's timer is off.
static void say_ready_and_wait_for_tracer(void)
{
	struct epoll_event event;
	int nothing = epoll_create1(0);
	puts("ready");
	fflush(stdout);
	epoll_wait(nothing, &event, 1, -1);
}

// The collector calls this once it has copied what the roots reach. The linker's --wrap puts ours in between.
bool __real_traverseWeakPtrList(void *dead_weaks, void *resurrected_threads);

bool __wrap_traverseWeakPtrList(void *dead_weaks, void *resurrected_threads)
{
	if (should_pause && strcmp(getenv("STOP"), "collection") == 0)
		say_ready_and_wait();
	if (should_pause)
		say_ready_and_wait_for_tracer();
	should_pause = false;
	return __real_traverseWeakPtrList(dead_weaks, resurrected_threads);
}
