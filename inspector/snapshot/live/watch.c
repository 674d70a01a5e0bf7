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

enum { I386_EXIT = 1, I386_EXECVE = 11 };

/** Whether the thread is in that system call. The other number is the same call's in a 32-bit process. */
static bool is_calling(int pid, int tid, long number, long i386_number)
{
	AUTO_TEXT call = {0}, vector = {0};
	if (!file_read_text(&call, "/proc/%d/task/%d/syscall", pid, tid) || !call.count || call.items[0] == 'r')
		return false;
	// In a 64-bit auxiliary vector, the second 32 bits are the upper half of a small number.
	bool is_narrow = file_read_text(&vector, "/proc/%d/task/%d/auxv", pid, tid) && vector.count >= 8 &&
	                 load_number(vector.items + 4, 4);
	return strtol(call.items, NULL, 10) == (is_narrow ? i386_number : number);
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

static struct others survey_others(const struct capture *capture, int but)
{
	struct others others = {0};
	u32_vector tids = {0};
	procfs_threads(capture->pid, &tids);
	vector_each(tid, &tids) {
		struct task_status status;
		if ((int)*tid == but || is_held(capture, (int)*tid) ||
		    !procfs_status(capture->pid, (int)*tid, &status) || task_is_dead(&status) ||
		    !status.resident_bytes)
			continue;
		others.any = true;
		others.any_replacing |= is_calling(capture->pid, (int)*tid, SYS_execve, I386_EXECVE);
	}
	vector_free(&tids);
	return others;
}

static bool ends_alone(const struct capture *capture, int tid)
{
	if (capture->threads.count || !is_calling(capture->pid, tid, SYS_exit, I386_EXIT))
		return false;
	struct task_status leader;
	bool leader_lives =
		tid != capture->pid && procfs_status(capture->pid, capture->pid, &leader) && !task_is_dead(&leader);
	return leader_lives || survey_others(capture, tid).any;
}

// As in the kernel's cores, the thread that took the fatal signal comes first.
static void hold(struct capture *capture, int tid)
{
	struct held_thread thread = {.tid = tid, .state = THREAD_STOPPED};
	unsigned long status = 0;
	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &status);
	struct held_thread *last = vector_push(&capture->threads, thread);
	if (tid != capture->last_signalled || !WIFSIGNALED(status))
		return;
	thread.fatal_signal = WTERMSIG(status);
	*last = capture->threads.items[0];
	capture->threads.items[0] = thread;
}

static void handle_stop(struct capture *capture, int tid, int status)
{
	int event = status >> 8, signal = status & 0x7f;
	if (!event)
		capture->last_signalled = tid;
	if (event == PTRACE_EVENT_EXIT && !ends_alone(capture, tid))
		hold(capture, tid);
	else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
	else
		ptrace(PTRACE_CONT, tid, NULL, (void *)(uintptr_t)(event ? 0 : signal));
}

/** False if the process is gone. It is left unreaped, but its other threads are not. */
static bool handle_event(struct capture *capture, int flags, bool *is_idle)
{
	siginfo_t info = {0};
	if (waitid(P_ALL, 0, &info, WSTOPPED | WEXITED | WNOWAIT | __WALL | flags) < 0)
		return errno == EINTR;
	*is_idle = !info.si_pid;
	bool has_stopped = info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED;
	if (*is_idle || (!has_stopped && info.si_pid == capture->pid))
		return *is_idle;
	if (waitid(P_PID, info.si_pid, &info, (has_stopped ? WSTOPPED : WEXITED) | WNOHANG | __WALL) == 0 &&
	    info.si_pid && has_stopped)
		handle_stop(capture, info.si_pid, info.si_status);
	return true;
}

struct error *capture_hold_at_end(struct capture *capture, int gate)
{
	uintptr_t options = PTRACE_O_TRACEEXIT | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC;
	if (ptrace(PTRACE_SEIZE, capture->pid, NULL, (void *)options) < 0)
		return capture_explain_refusal(capture->pid, capture->pid);
	file_write_all(gate, "", 1);
	double deadline = 0;
	for (bool is_idle = false; handle_event(capture, capture->threads.count ? WNOHANG : 0, &is_idle);) {
		if (!capture->threads.count || !is_idle)
			continue;
		deadline = deadline ? deadline : seconds_now() + SECONDS_FOR_LAST_THREAD;
		struct others others = survey_others(capture, 0);
		if (!others.any || seconds_now() > deadline)
			return NULL;
		while (others.any_replacing && capture->threads.count) {
			ptrace(PTRACE_CONT, vector_pop(&capture->threads).tid, NULL, NULL);
			deadline = 0;
		}
		usleep(200);
	}
	return error_new("the command was killed before it could be inspected; inspect it with -p while it runs");
}
