/* Healthy processes that are awkward to attach to or to walk. subject.h tells how to talk to them.
 * build: ${CC:-cc} -g -O2 -pthread -Wl,--build-id $FLAGS "$SRC" -o "$OUT"
 * run: exec $LAUNCHER "${EXECUTABLE:-$OUT}" "${MODE:-idle}" "${NODES:-2000}"
 */
#include "subject.h"

#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/select.h>

#ifndef PTRACE_SEIZE /* as in glibc 2.12 */
#define PTRACE_SEIZE 0x4206
#endif

static int quiet_pipe[2]; /* never written */

static void idle(void)
{
}

static void *churner(void *argument)
{
	unsigned seed = (uintptr_t)argument;
	unsigned char *volatile held[256] = {0};
	for (;; beats++) {
		unsigned slot = rand_r(&seed) % LENGTH(held);
		if (held[slot] && held[slot][63] != slot)
			harm = "a block changed";
		free(held[slot]);
		size_t spread = rand_r(&seed) % 64 ? 2000 : 300000;
		held[slot] = malloc(64 + rand_r(&seed) % spread);
		held[slot][63] = slot;
	}
	return NULL;
}

static void churn(void)
{
	for (int i = 1; i <= 3; i++)
		start(churner, i);
}

static void *mayfly(void *microseconds)
{
	void *volatile block = malloc(200);
	usleep((uintptr_t)microseconds);
	free(block);
	return NULL;
}

static void *spawner(void *unused)
{
	for (;; beats++) {
		pthread_t brood[8];
		for (size_t i = 0; i < LENGTH(brood); i++)
			brood[i] = start(mayfly, 100 * i);
		for (size_t i = 0; i < LENGTH(brood); i++)
			pthread_join(brood[i], NULL);
	}
	return unused;
}

static void spawn(void)
{
	start(spawner, 0);
	start(spawner, 0);
}

static void *heir(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	serve();
	return NULL;
}

static void leaderless(void)
{
	start(heir, pthread_self());
	pthread_exit(NULL);
}

static _Thread_local volatile sig_atomic_t delivered;

static void on_signal(int number)
{
	if (number == SIGUSR1)
		delivered = 1;
	else
		signals_received++;
}

/* Nearly always has a signal on its way, and one that the kernel hands out ahead of SIGSTOP.
 * Each has a CPU of its own, so that one is running while the tool attaches. */
static void *self_signaller(void *cpu)
{
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET((uintptr_t)cpu, &only);
	sched_setaffinity(0, sizeof only, &only);
	for (;; beats++) {
		delivered = 0;
		raise(SIGUSR1);
		if (!delivered)
			harm = "a signal was lost";
	}
	return NULL;
}

static void signals(void)
{
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGRTMIN, &action, NULL);
	cpu_set_t allowed;
	require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "sched_getaffinity");
	for (int cpu = 0, started = 0; cpu < CPU_SETSIZE && started < 4; cpu++)
		if (CPU_ISSET(cpu, &allowed)) {
			start(self_signaller, cpu);
			started++;
		}
}

enum call { READ, POLL, SELECT, SLEEP, SEMAPHORE, EPOLL, CALLS };

static void *blocker(void *call)
{
	char byte;
	sem_t semaphore;
	struct epoll_event event;
	switch ((uintptr_t)call) {
	case READ:
		harm = read(quiet_pipe[0], &byte, 1) < 0 ? "read failed" : "read returned";
		break;
	case POLL:
		poll(&(struct pollfd){.fd = quiet_pipe[0], .events = POLLIN}, 1, 3600 * 1000);
		harm = "poll returned";
		break;
	case SELECT:
		select(0, NULL, NULL, NULL, &(struct timeval){.tv_sec = 3600});
		harm = "select returned";
		break;
	case SLEEP:
		sleep(3600);
		harm = "sleep returned";
		break;
	case SEMAPHORE:
		sem_init(&semaphore, 0, 0);
		sem_wait(&semaphore);
		harm = "sem_wait returned";
		break;
	case EPOLL: /* Linux fails this one with EINTR after any stop: see signal(7). */
		for (int set = epoll_create1(0); epoll_wait(set, &event, 1, -1) < 0 && errno == EINTR;)
			continue;
		harm = "epoll_wait returned";
		break;
	}
	return NULL;
}

static void blocked(void)
{
	for (int call = 0; call < CALLS; call++)
		start(blocker, call);
}

static void crowd(void)
{
	for (int i = 0; i < 300; i++)
		start(blocker, READ);
}

/* The parent of a vfork cannot be stopped until the child ends, like a thread on dead NFS. */
static void *vforker(void *unused)
{
	if (vfork() == 0) {
		char byte;
		close(quiet_pipe[1]);
		_exit(read(quiet_pipe[0], &byte, 1) != 0);
	}
	harm = "vfork returned";
	return unused;
}

static void unstoppable(void)
{
	start(vforker, 0);
}

/* One touched page, deep inside a guarded terabyte, holds the only pointer to a block. */
static void sparse(void)
{
	size_t bytes = SIZE_MAX / 16 < 1ULL << 40 ? SIZE_MAX / 16 + 1 : (size_t)(1ULL << 40), guard = 1 << 20;
	char *inside = (char *)map(bytes + 2 * guard, PROT_NONE, MAP_PRIVATE) + guard;
	require(mprotect(inside, bytes, PROT_READ | PROT_WRITE) == 0, "mprotect");
	*(void *volatile *)(inside + bytes / 4 * 3) = malloc(300);
	map(256 << 20, PROT_READ | PROT_WRITE, MAP_SHARED);
}

static void mappings(void)
{
	size_t pages = 60000;
	char *memory = map(pages * PAGE, PROT_NONE, MAP_PRIVATE);
	for (size_t i = 0; i < pages; i += 2)
		require(mprotect(memory + i * PAGE, PAGE, PROT_READ) == 0, "mprotect");
}

/* A child of ours becomes our tracer, and dies with us. */
static void traced(void)
{
	int seized[2];
	char byte;
	require(pipe(seized) == 0, "pipe");
	pid_t tracer = fork();
	if (tracer == 0) {
		prctl(PR_SET_NAME, "rival");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		require(ptrace(PTRACE_SEIZE, getppid(), NULL, NULL) == 0, "ptrace");
		require(write(seized[1], "", 1) == 1, "write");
		for (;;)
			pause();
	}
	close(seized[1]);
	require(read(seized[0], &byte, 1) == 1, "tracer");
	mark = tracer;
}

/* With one thread malloc takes no lock, so only the stack shows that it is at work. */
static void lone_churn(void)
{
	say("ready\n");
	churner((void *)1);
}

/* The program moves the break itself, which leaves a gap in the main arena. */
static void own_break(void)
{
	memset(sbrk(3 * PAGE), 0x11, 3 * PAGE);
	for (size_t i = 0; i < 8; i++)
		spares[i] = realloc(spares[i], 100000);
}

/* A mapping above the break sends the main arena on to mappings that nothing lists. */
static void blocked_break(void)
{
	char *above = (char *)(((uintptr_t)sbrk(0) + 2 * PAGE) & -PAGE);
	require(mmap(above, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == above, "mmap");
	for (size_t i = 0; i < LENGTH(spares); i++)
		spares[i] = realloc(spares[i], 100000);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{"idle", idle},
		{"churn", churn},
		{"lone-churn", lone_churn},
		{"spawn", spawn},
		{"leaderless", leaderless},
		{"signals", signals},
		{"blocked", blocked},
		{"crowd", crowd},
		{"unstoppable", unstoppable},
		{"sparse", sparse},
		{"mappings", mappings},
		{"traced", traced},
		{"own-break", own_break},
		{"blocked-break", blocked_break},
	};
	require(pipe(quiet_pipe) == 0, "pipe");
	return run(modes, LENGTH(modes), argc, argv);
}
