/* build: gcc -g -O2 -pthread -I"$KIT/../client" -o "$OUT" "$SRC" */
/* Three threads, and then a child, each take a snapshot while a local variable holds a block. */
#include <heapinspect.h>
#include <pthread.h>

struct job {
	long steps[20];
};

static pthread_barrier_t together;

static void *work(void *label)
{
	struct job *job = calloc(1, sizeof *job);
	pthread_barrier_wait(&together);
	HEAPINSPECT_SNAPSHOT(label);
	pthread_barrier_wait(&together);
	__asm__ volatile("" : : "r"(job) : "memory");
	free(job);
	return NULL;
}

int main(void)
{
	pthread_t threads[2];
	signal(SIGCHLD, SIG_IGN);
	pthread_barrier_init(&together, NULL, 3);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, work, "thread");
	work("thread");
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	if (fork() == 0) {
		HEAPINSPECT_SNAPSHOT("child");
		_exit(0);
	}
	wait(NULL);
	puts("done");
}
