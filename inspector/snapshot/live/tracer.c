// The tracer is a thread of its own: when it ends, the kernel releases even what would not stop for it. The thread
// that started it keeps watch, because PTRACE_SEIZE blocks for as long as any thread of the target is in an exec.
#include "snapshot/live/capture.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <time.h>

static const double SECONDS_FOR_EXEC = 3;
enum { NANOSECONDS = 1000000000, NANOSECONDS_BETWEEN_LOOKS = 2000000 };

// waitid() reports a tracee's stop even if it is asked only for exits, and would take away the stop's signal.
void capture_reap_threads(const struct capture *capture)
{
	u32_vector tids = {0};
	procfs_threads(capture->pid, &tids);
	vector_each(tid, &tids) {
		siginfo_t info = {0};
		if ((int)*tid != capture->pid &&
		    waitid(P_PID, *tid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid &&
		    info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED)
			waitid(P_PID, *tid, &info, WEXITED | WNOHANG | __WALL);
	}
	vector_free(&tids);
}

struct start {
	void *(*trace)(void *);
	void *argument;
};

// ptrace() is no cancellation point, so cancellation is asynchronous. It is enabled only around PTRACE_SEIZE.
static void *start_tracer(void *argument)
{
	const struct start *start = argument;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	return start->trace(start->argument);
}

static bool ends_soon(pthread_t tracer, void **ret)
{
	struct timespec due;
	clock_gettime(CLOCK_REALTIME, &due);
	due.tv_nsec += NANOSECONDS_BETWEEN_LOOKS;
	due.tv_sec += due.tv_nsec / NANOSECONDS;
	due.tv_nsec %= NANOSECONDS;
	return pthread_timedjoin_np(tracer, ret, &due) != ETIMEDOUT;
}

/** Returns the tracer's result, once it has ended. */
static void *keep_watch(struct capture *capture, pthread_t tracer)
{
	void *result = NULL;
	double since = seconds_now();
	for (int awaited = 0; !capture->is_done_seizing; awaited = capture->seizing) {
		if (ends_soon(tracer, &result))
			return result;
		if (!awaited || awaited != capture->seizing)
			since = seconds_now();
		else if (seconds_now() - since > SECONDS_FOR_EXEC)
			pthread_cancel(tracer);
		else
			capture_reap_threads(capture);
	}
	pthread_join(tracer, &result);
	return result;
}

struct error *capture_run_tracer(struct capture *capture, void *(*trace)(void *), void *argument)
{
	pthread_t tracer;
	struct start start = {.trace = trace, .argument = argument};
	int cause = pthread_create(&tracer, NULL, start_tracer, &start);
	if (cause)
		return error_new("cannot start a thread: %s; raise `ulimit -u`", strerror(cause));
	void *result = keep_watch(capture, tracer);
	if (result != PTHREAD_CANCELED)
		return result;
	return error_new("process %d has been in a call of exec for %g s, so it was let go; "
	                 "try again when that has ended",
	                 capture->pid, SECONDS_FOR_EXEC);
}
