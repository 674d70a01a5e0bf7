// A program that does little but allocate and free, from a few depths of call, on the given number of threads.
#include <pthread.h>
#include <stdlib.h>

enum { ALLOCATIONS = 2000000, LIVE = 50000, MAX_THREADS = 64 };

static long rounds;

__attribute__((noinline)) static char *make(unsigned depth, size_t size)
{
	char *block = depth ? make(depth - 1, size) : malloc(size);
	block[0] = (char)depth;
	return block;
}

static void *work(void *unused)
{
	char **live = calloc(LIVE, sizeof *live);
	unsigned seed = 1;
	for (long i = 0; i < rounds; i++) {
		char **slot = &live[rand_r(&seed) % LIVE];
		free(*slot);
		*slot = make(rand_r(&seed) % 16, 8 + rand_r(&seed) % 200);
	}
	return live;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
	if (count < 1 || count > MAX_THREADS)
		return 2;
	rounds = ALLOCATIONS / count;
	for (long i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
