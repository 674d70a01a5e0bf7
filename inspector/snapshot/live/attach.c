// Stopping and releasing a process without it, or its parent, noticing.
//
// PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, and if we die the kernel lets every thread go.
// Stops are observed with WNOWAIT: a thread that stopped to receive a signal then still has that
// signal, even if we are killed before we can pass it on.
//
// The set of threads changes under us in four ways:
//   - A thread starts another just before it stops. So we go round until the kernel counts no more than we hold.
//   - A thread ends. We reap it, but for the leader, which stays a zombie while others live.
//   - The process ends, which takes even stopped threads with it.
//   - A thread calls exec, which ends all others and gives it the leader's id. Meanwhile PTRACE_SEIZE waits for the
//     exec, and the exec waits for us to reap the threads that we have seized; tracer.c does that.
// After the last two, no thread that we hold answers any more, and the caller may begin again.
#include "snapshot/live/capture.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

// Every other thread is held while we wait for one. One in uninterruptible sleep may never come, but
// it cannot run the program's code either, so we go on without its registers.
static const double SECONDS_FOR_SLEEPER = 0.25, SECONDS_FOR_ANY = 10;

enum { POLLS_BETWEEN_LOOKS = 16, QUICK_POLLS = 64, QUICK_POLL_MICROSECONDS = 20, SLOW_POLL_MICROSECONDS = 500 };
enum { REFUSALS_TO_BELIEVE = 3 };

// This is the one call that can block while we hold threads, so tracer.c may cancel it.
static int try_seize(struct capture *capture, int tid)
{
	capture->seizing = tid;
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	int cause = ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 ? 0 : errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	capture->seizing = 0;
	return cause;
}

// The tracer of an earlier attempt lets go only some time after it was joined.
static bool is_traced_by_us(const struct task_status *status)
{
	struct task_status tracer;
	return status->tracer &&
	       (!procfs_status(status->tracer, status->tracer, &tracer) || tracer.process == getpid());
}

// A dead thread is refused just as a forbidden one is, and an exec can give its id to a living one before we look.
static struct error *seize(struct capture *capture, int tid)
{
	for (unsigned refusals = 0; refusals < REFUSALS_TO_BELIEVE; refusals++) {
		int cause = try_seize(capture, tid);
		if (!cause)
			vector_push(&capture->threads, (struct held_thread){.tid = tid, .state = THREAD_STOPPING});
		struct task_status status;
		if (!cause || cause == ESRCH || !procfs_status(capture->pid, tid, &status))
			return NULL;
		if (is_traced_by_us(&status))
			return task_is_dead(&status) ? NULL : capture_target_gone(capture);
		if (task_is_dead(&status) && (tid == capture->pid || !status.tracer))
			return NULL;
	}
	return capture_explain_refusal(capture->pid, tid);
}

static void poll_thread(struct held_thread *thread)
{
	siginfo_t info = {0};
	if (waitid(P_PID, thread->tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) < 0) {
		thread->state = errno == EINTR ? THREAD_STOPPING : THREAD_GONE;
	} else if (info.si_pid && (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)) {
		thread->state = THREAD_STOPPED;
		thread->signal = info.si_status >> 8 == PTRACE_EVENT_STOP ? 0 : info.si_status & 0x7f;
	} else if (info.si_pid) {
		thread->state = THREAD_GONE;
	}
}

/** For a thread that is slow to stop. It has been in uninterruptible sleep at each look since *last_awake. */
static void look_at_thread(const struct capture *capture, struct held_thread *thread, double *last_awake)
{
	struct task_status status;
	if (!procfs_status(capture->pid, thread->tid, &status) || task_is_dead(&status)) {
		thread->state = THREAD_GONE; // a leader's end is not reported while others live
	} else if (status.state != 'D') {
		*last_awake = seconds_now();
		ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL); // after an exec the id may be another thread's
	} else if (seconds_now() - *last_awake > SECONDS_FOR_SLEEPER) {
		thread->state = THREAD_STUCK;
	}
}

static bool is_out_of_patience(const struct capture *capture)
{
	return capture->patience && seconds_now() > capture->stopped_at + capture->patience;
}

static struct error *await_thread(struct capture *capture, struct held_thread *thread, double interrupted,
                                  double deadline)
{
	double last_awake = interrupted;
	for (unsigned polls = 1; poll_thread(thread), thread->state == THREAD_STOPPING; polls++) {
		if (polls % POLLS_BETWEEN_LOOKS == 0)
			look_at_thread(capture, thread, &last_awake);
		if (thread->state != THREAD_STOPPING)
			break;
		capture->was_slow_to_stop = is_out_of_patience(capture);
		if (capture->was_slow_to_stop || seconds_now() > deadline)
			return error_new("thread %d did not stop within %g s, so the process was let go; "
			                 "try again when the machine is less busy",
			                 thread->tid, SECONDS_FOR_ANY);
		usleep(polls < QUICK_POLLS || capture->patience ? QUICK_POLL_MICROSECONDS : SLOW_POLL_MICROSECONDS);
	}
	return NULL;
}

// The lists are in the capture's pool, because a cancelled tracer frees nothing.
static struct error *seize_new_threads(struct capture *capture)
{
	struct map held = {0};
	vector_each(thread, &capture->threads)
		map_put(&held, thread->tid, true);
	u32_vector tids = {0};
	procfs_threads(capture->pid, &tids);
	uint32_t *new_tids = pool_allocate(&capture->pool, tids.count * sizeof *new_tids);
	size_t count = 0;
	vector_each(tid, &tids)
		if (map_claim(&held, *tid))
			new_tids[count++] = *tid;
	vector_free(&tids);
	map_free(&held);
	for (size_t i = 0; i < count; i++)
		TRY(seize(capture, (int)new_tids[i]));
	return NULL;
}

// A thread that we stopped may have been killed since, and a sleeper may have woken.
static void drop_ended_threads(struct capture *capture)
{
	size_t kept = 0;
	vector_each(thread, &capture->threads) {
		if (thread->state != THREAD_GONE)
			poll_thread(thread);
		if (thread->state != THREAD_GONE)
			capture->threads.items[kept++] = *thread;
	}
	capture->threads.count = kept;
}

struct error *capture_stop_threads(struct capture *capture)
{
	for (double deadline = seconds_now() + SECONDS_FOR_ANY; seconds_now() < deadline;) {
		size_t first_new = capture->threads.count;
		TRY(seize_new_threads(capture));
		capture->stopped_at = capture->stopped_at ?: seconds_now();
		for (size_t i = first_new; i < capture->threads.count; i++)
			ptrace(PTRACE_INTERRUPT, capture->threads.items[i].tid, NULL, NULL);
		double interrupted = seconds_now();
		for (size_t i = first_new; i < capture->threads.count; i++)
			TRY(await_thread(capture, &capture->threads.items[i], interrupted, deadline));
		drop_ended_threads(capture);

		struct task_status leader;
		if (!capture->threads.count || !procfs_status(capture->pid, capture->pid, &leader))
			return capture_target_gone(capture);
		capture->reader = capture->threads.items[0].tid;
		if (leader.thread_count <= capture->threads.count + task_is_dead(&leader))
			return NULL;
		capture_reap_threads(capture);
		usleep(QUICK_POLL_MICROSECONDS);
	}
	return error_new("process %d kept starting threads for %g s, so it was let go; try again", capture->pid,
	                 SECONDS_FOR_ANY);
}

// A thread that never stopped cannot be detached. The kernel does that when our thread ends.
void capture_release_threads(struct capture *capture)
{
	vector_each(thread, &capture->threads)
		if (thread->state == THREAD_STOPPED)
			ptrace(PTRACE_DETACH, thread->tid, NULL, (void *)(uintptr_t)thread->signal);
}
