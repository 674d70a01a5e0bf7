// Following a child to its end. Every thread is traced, and stops once as it exits, while the memory is still
// whole. A thread that ends alone is let go. When the whole process ends, each is held at that stop until all have
// come.
#include "base/files.h"
#include "snapshot/live/capture.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const double SECONDS_FOR_LAST_THREAD = 10;

/** The number of a system call, and of the same call in a 32-bit process. */
struct call {
	long native, i386;
};

static const struct call EXIT = {.native = SYS_exit, .i386 = 1}, EXECVE = {.native = SYS_execve, .i386 = 11},
			 EXECVEAT = {.native = SYS_execveat, .i386 = 358};

struct watch {
	struct capture *capture;
	int last_signalled;  // the thread to which a signal last went
	struct map departed; // the threads that were let go to end alone, and have not been reaped
};

static bool is_calling(int pid, int tid, struct call wanted)
{
	AUTO_TEXT call = {0}, vector = {0};
	if (!file_read_text(&call, "/proc/%d/task/%d/syscall", pid, tid) || !call.count || call.items[0] == 'r')
		return false;
	// In a 64-bit auxiliary vector, the second 32 bits are the upper half of a small number.
	bool is_narrow = file_read_text(&vector, "/proc/%d/task/%d/auxv", pid, tid) && vector.count >= 8 &&
	                 load_number(vector.items + 4, 4);
	return strtol(call.items, NULL, 10) == (is_narrow ? wanted.i386 : wanted.native);
}

static bool is_held(const struct capture *capture, int tid)
{
	vector_each(thread, &capture->threads)
		if (thread->tid == tid)
			return true;
	return false;
}

struct others {
	bool any, any_replacing; // a call of execve() ends the other threads, and waits for them
};

static struct others survey_others(const struct watch *watch, int but)
{
	int pid = watch->capture->pid;
	struct others others = {0};
	u32_vector tids = {0};
	procfs_threads(pid, &tids);
	vector_each(id, &tids) {
		int tid = (int)*id;
		struct task_status status;
		if (tid == but || is_held(watch->capture, tid) || map_get(&watch->departed, tid) ||
		    !procfs_status(pid, tid, &status) || task_is_dead(&status) || !status.resident_bytes)
			continue;
		others.any = true;
		others.any_replacing |= is_calling(pid, tid, EXECVE) || is_calling(pid, tid, EXECVEAT);
	}
	vector_free(&tids);
	return others;
}

static bool ends_alone(const struct watch *watch, int tid)
{
	int pid = watch->capture->pid;
	if (watch->capture->threads.count || !is_calling(pid, tid, EXIT))
		return false;
	return (tid != pid && !map_get(&watch->departed, pid)) || survey_others(watch, tid).any;
}

// As in the kernel's cores, the thread that took the fatal signal comes first.
static void hold(struct watch *watch, int tid)
{
	struct capture *capture = watch->capture;
	struct held_thread thread = {.tid = tid, .state = THREAD_STOPPED};
	unsigned long status = 0;
	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
	struct held_thread *last = vector_push(&capture->threads, thread);
	if (tid != watch->last_signalled || !WIFSIGNALED(status))
		return;
	thread.fatal_signal = WTERMSIG(status);
	*last = capture->threads.items[0];
	capture->threads.items[0] = thread;
}

// The kernel has us trace every child of clone() whose exit signal is not SIGCHLD, also one that is no thread.
static bool is_other_process(int pid, int tid)
{
	return syscall(SYS_tgkill, pid, tid, 0) < 0 && errno == ESRCH;
}

static void handle_stop(struct watch *watch, int tid, int status)
{
	int event = status >> 8, signal = status & 0x7f;
	void *delivered = (void *)(uintptr_t)(event ? 0 : signal);
	if (is_other_process(watch->capture->pid, tid)) {
		ptrace(PTRACE_DETACH, tid, NULL, delivered);
		return;
	}
	if (event == PTRACE_EVENT_EXIT && !ends_alone(watch, tid)) {
		hold(watch, tid);
		return;
	}
	if (!event)
		watch->last_signalled = tid;
	if (event == PTRACE_EVENT_EXEC) // it is the only thread now, and has the leader's id
		watch->capture->threads.count = 0;
	if (event == PTRACE_EVENT_EXIT || event == PTRACE_EVENT_EXEC)
		map_put(&watch->departed, tid, event == PTRACE_EVENT_EXIT);
	ptrace(event == PTRACE_EVENT_STOP && signal != SIGTRAP ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, delivered);
}

// The kill with which an exit or an exec ends all threads also takes one out of the stop in which we hold it.
static void forget(struct watch *watch, int tid)
{
	struct capture *capture = watch->capture;
	size_t kept = 0;
	vector_each(thread, &capture->threads)
		if (thread->tid != tid)
			capture->threads.items[kept++] = *thread;
	capture->threads.count = kept;
	map_put(&watch->departed, tid, false);
}

/** False if the process is gone. It is left unreaped, but its other threads are not. */
static bool handle_event(struct watch *watch, int flags, bool *is_idle)
{
	siginfo_t info = {0};
	if (waitid(P_ALL, 0, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL | __WNOTHREAD | flags) < 0)
		return errno == EINTR;
	*is_idle = !info.si_pid;
	bool has_stopped = info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED;
	if (*is_idle || (!has_stopped && info.si_pid == watch->capture->pid))
		return *is_idle;
	if (waitid(P_PID, info.si_pid, &info, (has_stopped ? WSTOPPED : WEXITED) | WNOHANG | __WALL) < 0 ||
	    !info.si_pid)
		return true;
	if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
		handle_stop(watch, info.si_pid, info.si_status);
	else
		forget(watch, info.si_pid);
	return true;
}

// Only the wait for the command to end has no deadline.
static bool follow_to_end(struct watch *watch)
{
	struct capture *capture = watch->capture;
	double deadline = 0;
	for (bool is_idle = false; handle_event(watch, capture->threads.count ? WNOHANG : 0, &is_idle);) {
		if (!capture->threads.count)
			deadline = 0;
		if (!capture->threads.count || !is_idle)
			continue;
		deadline = deadline ? deadline : seconds_now() + SECONDS_FOR_LAST_THREAD;
		struct others others = survey_others(watch, 0);
		if (!others.any || seconds_now() > deadline)
			return true;
		while (others.any_replacing && capture->threads.count) {
			ptrace(PTRACE_CONT, vector_pop(&capture->threads).tid, NULL, NULL);
			deadline = 0;
		}
		usleep(200);
	}
	return false;
}

struct error *capture_hold_at_end(struct capture *capture, int gate)
{
	uintptr_t options = PTRACE_O_TRACEEXIT | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
	if (ptrace(PTRACE_SEIZE, capture->pid, NULL, (void *)options) < 0)
		return capture_explain_refusal(capture->pid, capture->pid);
	file_write_all(gate, "", 1);
	struct watch watch = {.capture = capture};
	bool is_held = follow_to_end(&watch);
	map_free(&watch.departed);
	if (is_held)
		return NULL;
	return error_new("the command was killed before it could be inspected; inspect it with -p while it runs");
}
