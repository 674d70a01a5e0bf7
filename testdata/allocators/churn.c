/* A heap with a history, on any allocator: blocks of every size that threads free for each other, threads that have
 * ended, very large blocks, and leaks in memory that was in use before. It adds the allocator's own statistics.
 * build: ${CC:-cc} -g -O2 -pthread -fno-builtin -I"$KIT" "$SRC" $FLAGS -o "$OUT"
 */
#include "statistics.h"

#include <pthread.h>

#ifndef WORKERS
#define WORKERS 4 /* every second one ends before the heap is inspected */
#endif

enum { THREADS = WORKERS + 1, SLOTS = 8000, ROUNDS = 4, LEAKS = 500, HUGE = 70 << 20 };

struct slot {
	void *block;
	size_t size;
} slots[THREADS][SLOTS];
void *huge, *aligned;

static pthread_barrier_t round_ended;
static __thread uint64_t seed;
static size_t kept_bytes;

static unsigned random_below(unsigned limit)
{
	seed = seed * 6364136223846793005U + 1442695040888963407U;
	return (seed >> 33) % limit;
}

static size_t random_size(void)
{
	unsigned bits = random_below(200) ? 3 + random_below(9) : 12 + random_below(9);
	return 1 + random_below(1U << bits);
}

static void replace_some(struct slot *row)
{
	for (struct slot *slot = row; slot < row + SLOTS; slot++) {
		if (slot->block && random_below(2))
			continue;
		free(slot->block);
		slot->size = random_size();
		slot->block = calloc(1, slot->size);
	}
}

/* Nothing is allocated after this, so the freed blocks stay where free() put them. */
static void free_some(struct slot *row)
{
	for (struct slot *slot = row; slot < row + SLOTS; slot++) {
		if (random_below(3)) {
			truth_claim("object", slot->block, malloc_usable_size(slot->block), "*");
			__atomic_add_fetch(&kept_bytes, malloc_usable_size(slot->block), __ATOMIC_RELAXED);
			continue;
		}
		truth_say("freed\t%p\n", slot->block);
		free(slot->block);
		slot->block = NULL;
	}
}

__attribute__((noinline)) static void leak(void)
{
	for (int i = 0; i < LEAKS; i++)
		truth_claim("leaked", calloc(1, 8 + i), 8 + i, "*");
}

static void take_part(long id)
{
	seed = id + 1;
	for (int round = 0; round < ROUNDS; round++) {
		replace_some(slots[(id + round) % THREADS]);
		if (id == 0 && round == ROUNDS - 1)
			leak();
		pthread_barrier_wait(&round_ended);
	}
	free_some(slots[id]);
	pthread_barrier_wait(&round_ended);
}

static void *work(void *id)
{
	take_part((long)id);
	while ((long)id % 2)
		pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	truth_open(argv[argc - 1]);
	find_statistics();
	free(memset(malloc(HUGE), 1, HUGE / 8));
	huge = live(HUGE / 2, "*");
	if (getenv("ALIGNMENT"))
		aligned = truth_claim("object", aligned_alloc(atoi(getenv("ALIGNMENT")), 4 << 20), 4 << 20, "*");

	pthread_barrier_init(&round_ended, NULL, THREADS);
	for (long id = 1; id < THREADS; id++)
		pthread_create(&threads[id], NULL, work, (void *)id);
	take_part(0);
	for (long id = 2; id < THREADS; id += 2)
		pthread_join(threads[id], NULL);

	truth_say("retained\tslots\t%zu\t0.1\n", kept_bytes);
	claim_statistics(WORKERS == 0);
	truth_ready();
}
