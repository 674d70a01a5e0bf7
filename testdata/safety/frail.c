/* Healthy processes that a careless snapshot would harm, or hang on. subject.h tells how to talk to them.
 * build: ${CC:-cc} -g -O1 -pthread $FLAGS "$SRC" -o "$OUT"
 * run: exec "$OUT" "$MODE" 2000
 */
#include "subject.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum { TABLE_BYTES = 32 << 20, SPARSE_BYTES = 256 << 20, READ_WRITE = PROT_READ | PROT_WRITE };

static char *volatile table;
static char **arguments;

static void idle(void)
{
}

static void forked_worker(void)
{
	table = memset(malloc(TABLE_BYTES), 1, TABLE_BYTES);
	if (fork())
		_exit(wait(NULL) < 0);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

static void untouched_files(void)
{
	int fd = open(arguments[0], O_RDONLY);
	for (int i = 0; i < 1000; i++)
		require(mmap(NULL, 4 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED, "mmap");
}

/* The kernel counts a page for each of its mappings, so this has 5 GiB resident. */
static void seemingly_vast(void)
{
	enum { SIZE = 16 << 20, MAPPINGS = 320 };
	int fd = (int)syscall(SYS_memfd_create, "vast", 0);
	require(ftruncate(fd, SIZE) == 0, "ftruncate");
	for (int i = 0; i < MAPPINGS; i++)
		require(mmap(NULL, SIZE, READ_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0) != MAP_FAILED, "mmap");
}

static void one_page_in_eight(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	table = calloc(1, SPARSE_BYTES);
	for (size_t at = 0; at < SPARSE_BYTES; at += 8 * PAGE)
		table[at] = 1;
}

/* A test cannot turn swap on. But the kernel marks an empty page that userfaultfd protects with a swap entry. */
static void seemingly_swapped(void)
{
	enum { PROTECTS_EMPTY_PAGES = 1 << 13 };
	struct uffdio_range page = {(uintptr_t)map(PAGE, READ_WRITE, MAP_PRIVATE), PAGE};
	int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
	if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){UFFD_API, PROTECTS_EMPTY_PAGES}) == 0 &&
	    ioctl(fd, UFFDIO_REGISTER, &(struct uffdio_register){page, UFFDIO_REGISTER_MODE_WP}) == 0 &&
	    ioctl(fd, UFFDIO_WRITEPROTECT, &(struct uffdio_writeprotect){page, UFFDIO_WRITEPROTECT_MODE_WP}) == 0)
		mark = page.start;
	table = malloc(300);
	table = NULL;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *replace_when_traced(void *unused)
{
	char status[1024] = "";
	int fd = open("/proc/self/status", O_RDONLY);
	while (pread(fd, status, sizeof status - 1, 0) > 0 && strstr(status, "TracerPid:\t0"))
		usleep(100);
	execl(arguments[0], arguments[0], "idle", arguments[2], NULL);
	return unused;
}

/* The last of many threads calls exec as soon as the first is traced. */
static void exec_during_attach(void)
{
	for (int i = 0; i < 400; i++)
		start(sleep_for_ever, 0);
	start(replace_when_traced, 0);
}

static void *replace(void *unused)
{
	execl(getenv("SUCCESSOR"), "successor", NULL);
	return unused;
}

/* exec opens a program's interpreter with the lock that ptrace needs, and waits while another holds a lease on it.
 */
static void stuck_exec(void)
{
	start(replace, 0);
}

static int end_at_once(void *unused)
{
	_exit(0);
}

/* The rest are for --run, and end by themselves. */
static void clone_without_signal(void)
{
	static char stack[65536];
	int child = clone(end_at_once, stack + sizeof stack, 0, NULL);
	_exit(waitpid(child, NULL, __WALL) != child);
}

static void *replace_by_descriptor(void *unused)
{
	char *again[] = {arguments[0], "leader-ends-first", "1000", NULL};
	fexecve(open(arguments[0], O_RDONLY), again, environ);
	return unused;
}

static void exec_by_descriptor(void)
{
	start(sleep_for_ever, 0);
	start(replace_by_descriptor, 0);
	sleep_for_ever(NULL);
}

static void *outlive_leader(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	syscall(SYS_exit, 0);
	return NULL;
}

static void leader_ends_first(void)
{
	start(outlive_leader, pthread_self());
	syscall(SYS_exit, 0);
}

/* `frail without-vm-readv COMMAND...` runs the command as older seccomp profiles of containers do. */
static int run_without_vm_readv(char **command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
	require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl");
	require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}) == 0,
	        "seccomp");
	return execv(command[0], command);
}

int main(int argc, char **argv)
{
	static const struct mode modes[] = {
		{"idle", idle},
		{"forked-worker", forked_worker},
		{"untouched-files", untouched_files},
		{"one-page-in-eight", one_page_in_eight},
		{"seemingly-vast", seemingly_vast},
		{"seemingly-swapped", seemingly_swapped},
		{"exec-during-attach", exec_during_attach},
		{"stuck-exec", stuck_exec},
		{"clone-without-signal", clone_without_signal},
		{"exec-by-descriptor", exec_by_descriptor},
		{"leader-ends-first", leader_ends_first},
	};
	arguments = argv;
	if (argc > 2 && strcmp(argv[1], "without-vm-readv") == 0)
		return run_without_vm_readv(argv + 2);
	return run(modes, LENGTH(modes), argc, argv);
}
