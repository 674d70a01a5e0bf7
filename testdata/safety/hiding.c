/* Correct programs whose only pointer to some memory lies where it is easily overlooked, or whose allocator is in
 * an odd state. Only the modes that say so leak. subject.h tells how to talk to them.
 * build: ${CC:-cc} -g -O1 -pthread -fno-builtin $FLAGS "$SRC" -o "$OUT"
 * run: exec "$OUT" "$MODE" 2000
 */
#include "subject.h"

#include <fcntl.h>
#include <malloc.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

enum { GUARD_INSTALL = 102, READ_WRITE = PROT_READ | PROT_WRITE };

static void *in_data[PAGE / sizeof(void *)] __attribute__((aligned(PAGE))) = {&list};
static void *in_bss[3 * PAGE / sizeof(void *)] __attribute__((aligned(PAGE)));
static void *volatile kept;
static size_t hidden_bytes = 3000;
static sem_t arrived;

/* The frames of the allocation end up far below the stack pointer, where no stale word counts. */
__attribute__((noinline)) static void hide(void *volatile *place)
{
	volatile char depth[20000];
	depth[0] = 0;
	*place = calloc(1, hidden_bytes + depth[0]);
}

static void leak(void)
{
	hide(&kept);
	kept = NULL;
}

static void protected_page(void)
{
	char *reservation = map(1 << 28, PROT_NONE, MAP_PRIVATE);
	require(mprotect(reservation + PAGE, PAGE, READ_WRITE) == 0, "mprotect");
	hide((void **)(reservation + PAGE));
	require(mprotect(reservation + PAGE, PAGE, PROT_NONE) == 0, "mprotect");
}

static void *map_file(size_t bytes, int sharing)
{
	int fd = open("data", O_RDWR | O_CREAT, 0600);
	require(fd >= 0 && ftruncate(fd, (off_t)bytes) == 0, "data");
	void *memory = mmap(NULL, bytes, READ_WRITE, sharing, fd, 0);
	require(memory != MAP_FAILED, "mmap");
	return memory;
}

static void sealed_private_file(void)
{
	void **file = map_file(PAGE, MAP_PRIVATE);
	hide(file);
	require(mprotect(file, PAGE, PROT_READ) == 0, "mprotect");
}

/* The page is in the file, and no longer in the process. */
static void shared_file(void)
{
	char *file = map_file(1 << 30, MAP_SHARED);
	hide((void **)(file + (1 << 29)));
	require(madvise(file, 1 << 30, MADV_DONTNEED) == 0, "madvise");
}

static void vast_shared_file(void)
{
	void **file = map_file(130 << 20, MAP_SHARED);
	memset(file, 1, 130 << 20);
	hide(file);
}

static void own_break(void)
{
	hide((void **)sbrk(PAGE) + 1);
	for (size_t i = 0; i < 8; i++) /* the heap goes on behind it */
		spares[i] = realloc(spares[i], 100000);
}

static void epoll_set(void)
{
	static struct epoll_event event = {.events = EPOLLIN};
	int ends[2];
	hide(&kept);
	event.data.ptr = kept;
	require(pipe(ends) == 0 && epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event) == 0, "epoll_ctl");
	kept = event.data.ptr = NULL;
}

__attribute__((noinline)) static void signal_stack(void)
{
	static stack_t stack;
	volatile char depth[20000];
	depth[0] = 0;
	stack = (stack_t){.ss_sp = malloc(SIGSTKSZ + depth[0]), .ss_size = SIGSTKSZ};
	require(sigaltstack(&stack, NULL) == 0, "sigaltstack");
	stack.ss_sp = NULL;
}

#ifdef __x86_64__
static void *hold_in_vector(void *unused)
{
	hide(&kept);
	sem_post(&arrived);
	__asm__ volatile("vpxor %%xmm7, %%xmm7, %%xmm7; vmovq %0, %%xmm6; vinsertf128 $1, %%xmm6, %%ymm7, %%ymm7;"
	                 "vpxor %%xmm6, %%xmm6, %%xmm6; movq $0, %0; 1: mov %1, %%eax; syscall; jmp 1b"
	                 : "+m"(kept)
	                 : "i"(SYS_pause));
	return unused;
}

static void wide_vector(void)
{
	start(hold_in_vector, 0);
	sem_wait(&arrived);
	while (kept)
		usleep(1000);
}
#endif

static void undumped(void **page)
{
	hide(page + 1);
	require(madvise(page, PAGE, MADV_DONTDUMP) == 0, "madvise");
}

static void undumped_data(void)
{
	undumped(in_data);
}

static void undumped_bss(void)
{
	undumped(in_bss + PAGE / sizeof(void *));
}

static void undumped_block(void)
{
	kept = memalign(PAGE, 1 << 20);
	undumped((void **)kept + PAGE);
}

/* Two words of the program's own that look like the header of a mapped chunk. It leaks a true one. */
static void lookalike_and_leak(void)
{
	size_t *area = memset(map(1 << 20, READ_WRITE, MAP_PRIVATE), 1, 1 << 20);
	area[PAGE] = 0;
	area[PAGE + 1] = 0x30002;
	hidden_bytes = 1 << 20;
	leak();
}

static void fill_cache(void)
{
	void *volatile blocks[200];
	for (size_t i = 0; i < LENGTH(blocks); i++)
		blocks[i] = malloc(200 + i % 50 * 16);
	for (size_t i = 0; i < LENGTH(blocks); i++) {
		free(blocks[i]);
		blocks[i] = NULL;
	}
	sem_post(&arrived);
}

static void *fill_cache_and_stay(void *unused)
{
	fill_cache();
	for (;;)
		pause();
	return unused;
}

/* The child has the other thread's cache, but not the thread. */
static void forked(void)
{
	start(fill_cache_and_stay, 0);
	sem_wait(&arrived);
	if (fork())
		_exit(wait(NULL) < 0);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

static void *fill_cache_and_end(void *unused)
{
	fill_cache();
	while (kept)
		usleep(1000);
	return unused;
}

static void *jam_arena(void *unused)
{
	malloc_stats();
	return unused;
}

/* malloc_stats() holds the only arena's lock while it waits to write, and so stops a thread half way through
 * emptying its cache. */
static void ending_thread(void)
{
	int ends[2];
	mallopt(M_ARENA_MAX, 1);
	require(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], STDERR_FILENO) >= 0, "pipe");
	while (write(STDERR_FILENO, "x", 1) == 1)
		continue;
	fcntl(STDERR_FILENO, F_SETFL, 0);
	kept = &list;
	start(fill_cache_and_end, 0);
	sem_wait(&arrived);
	start(jam_arena, 0);
	usleep(100000);
	kept = NULL;
	usleep(100000);
}

/* As glibc 2.42 does it. Where the kernel cannot, the stacks are joined all the same. */
static void *guard_and_leak(void *stays)
{
	pthread_attr_t attributes;
	void *low;
	size_t size;
	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	require(mprotect((char *)low - PAGE, PAGE, READ_WRITE) == 0, "mprotect");
	madvise((char *)low - PAGE, PAGE, GUARD_INSTALL);
	leak();
	sem_post(&arrived);
	while (stays)
		pause();
	return NULL;
}

/* Six threads leak a block each, and three of them end. */
static void guard_regions_and_leaks(void)
{
	pthread_t threads[6];
	for (size_t i = 0; i < LENGTH(threads); i++) {
		threads[i] = start(guard_and_leak, i % 2);
		sem_wait(&arrived);
	}
	for (size_t i = 0; i < LENGTH(threads); i += 2)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{"leak", leak},
		{"protected-page", protected_page},
		{"sealed-private-file", sealed_private_file},
		{"shared-file", shared_file},
		{"vast-shared-file", vast_shared_file},
		{"own-break", own_break},
		{"epoll-set", epoll_set},
		{"signal-stack", signal_stack},
#ifdef __x86_64__
		{"wide-vector", wide_vector},
#endif
		{"undumped-data", undumped_data},
		{"undumped-bss", undumped_bss},
		{"undumped-block", undumped_block},
		{"lookalike-and-leak", lookalike_and_leak},
		{"forked", forked},
		{"ending-thread", ending_thread},
		{"guard-regions-and-leaks", guard_regions_and_leaks},
	};
	sem_init(&arrived, 0, 0);
	return run(modes, LENGTH(modes), argc, argv);
}
