/* build: ${CC:-gcc} -g ${FLAGS:--O2} -fno-builtin -D_GNU_SOURCE -pthread -I"$KIT" -o "$OUT" "$SRC" */
/* Allocates in every way that C has. Each line of the truth is a function, a line, and the blocks that it made. */
#include "truth.h"

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>

#define APART __attribute__((noinline))
#define MAKE(count, block)                                                                                         \
	for (int i_ = (truth_say("%s\t%d\t%d\n", __func__, __LINE__, count), 0); i_ < (count); i_++)               \
	keep(block)

enum { THREADS = 4 };

struct session {
	long id, visits;
};

void *kept[20000];
static int kept_count;
static volatile size_t too_much = SIZE_MAX / 2;

APART static void keep(void *block)
{
	kept[__atomic_fetch_add(&kept_count, 1, __ATOMIC_RELAXED)] = block;
}

static void *checked(void *block)
{
	if (!block)
		abort();
	return block;
}

APART void *xmalloc(size_t size)
{
	return checked(malloc(size));
}

APART char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

/* Only their signatures say that these three are wrappers. */
APART void *grab(size_t size)
{
	return checked(xmalloc(size));
}

APART void *stretch(void *block, size_t size)
{
	return checked(realloc(block, size));
}

__attribute__((always_inline)) static inline void *grab_inline(size_t size)
{
	return checked(calloc(1, size));
}

/* Only its signature says that this is none. */
APART struct session *session_zalloc(size_t id)
{
	struct session *session = (truth_say("%s\t%d\t1\n", __func__, __LINE__), xmalloc(sizeof *session));
	*session = (struct session){(long)id};
	return session;
}

static void *aligned(void *block, int error)
{
	return error ? NULL : *(void **)block;
}

APART void whole_family(void)
{
	void *block;
	MAKE(11, malloc(24));
	MAKE(12, calloc(3, 100));
	MAKE(13, realloc(malloc(8), 5000));
	MAKE(14, reallocarray(NULL, 7, 9));
	MAKE(15, aligned_alloc(64, 128));
	MAKE(16, memalign(256, 40));
	MAKE(17, aligned(&block, posix_memalign(&block, 32, 70)));
	MAKE(2, valloc(100));
	MAKE(3, malloc(20 << 20));
	MAKE(18, malloc(1));
}

APART void through_wrappers(void)
{
	char *text;
	MAKE(21, xmalloc(30));
	MAKE(22, xstrdup("text"));
	MAKE(23, grab(50));
	MAKE(24, stretch(NULL, 60));
	MAKE(25, grab_inline(70));
	MAKE(26, asprintf(&text, "%d", 7) > 0 ? text : NULL);
	for (size_t i = 0; i < 27; i++)
		keep(session_zalloc(i));
}

APART void failed_resize(void)
{
	MAKE(1, malloc(90));
	errno = 0;
	if (realloc(kept[kept_count - 1], too_much) || reallocarray(NULL, too_much, 4) || errno != ENOMEM)
		abort();
}

/* Its frame has no fixed size, so the way out of it is by the frame pointer. */
APART void *scratch_malloc(size_t size)
{
	char scratch[size + 10000];
	KEEP(scratch);
	return checked(xmalloc(size));
}

APART void deep(int depth)
{
	if (depth)
		deep(depth - 1);
	else
		MAKE(31, scratch_malloc(100));
	KEEP(depth);
}

APART void churn(void)
{
	for (int i = 0; i < 20000; i++)
		free(realloc(malloc(i % 200), 300));
}

APART void *worker(void *unused)
{
	churn();
	MAKE(1000, malloc(40));
	churn();
	return NULL;
}

APART void in_child(void)
{
	MAKE(41, malloc(48));
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	int status = 0;
	truth_open(argv[1]);
	whole_family();
	through_wrappers();
	failed_resize();
	deep(100);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, worker, NULL);
	for (int i = 0; i < 10 && !status; i++) { /* each finds the threads in the middle of something */
		if (fork() == 0) {
			churn();
			_exit(0);
		}
		wait(&status);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	if (status)
		return 1;
	if (!getenv("FORK")) {
		truth_ready();
	} else if (fork() == 0) {
		in_child();
		dprintf(1, "ready %d\n", getpid());
		truth_ready();
	}
	wait(NULL);
}
