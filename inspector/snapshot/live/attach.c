// Stopping and releasing a process without it, or its parent, noticing.
//
// PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, and if we die the kernel lets every thread go.
// A thread may start another just before it stops, so the list is read until it brings nothing new.
// Stops are observed with WNOWAIT: a thread that stopped to receive a signal then still has that
// signal, even if we are killed before we can pass it on.
#include "snapshot/live/capture.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

// Every other thread is held while we wait for one. One in uninterruptible sleep may never come, but
// it cannot run the program's code either, so we go on without its registers.
static const double SECONDS_FOR_SLEEPER = 0.25, SECONDS_FOR_ANY = 10;

static struct error *seize(struct capture *capture, int tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0) {
		ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
		vector_push(&capture->threads, (struct held_thread){.tid = tid, .state = THREAD_STOPPING});
		return NULL;
	}
	struct task_status status;
	bool has_ended = errno == ESRCH || !procfs_status(capture->pid, tid, &status) || task_is_dead(&status);
	return has_ended ? NULL : capture_explain_refusal(capture->pid, tid);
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

static struct error *await_thread(struct capture *capture, struct held_thread *thread, double start)
{
	for (unsigned polls = 0; poll_thread(thread), thread->state == THREAD_STOPPING; polls++) {
		double waited = seconds_now() - start;
		struct task_status status;
		if (polls % 16 == 15) {
			if (!procfs_status(capture->pid, thread->tid, &status) || task_is_dead(&status))
				thread->state = THREAD_GONE; // a leader's end is not reported while others live
			else if (status.state == 'D' && waited > SECONDS_FOR_SLEEPER)
				thread->state = THREAD_STUCK;
			if (thread->state != THREAD_STOPPING)
				break;
		}
		if (waited > SECONDS_FOR_ANY)
			return error_new("thread %d did not stop within %g s, so the process was let go; "
			                 "try again when the machine is less busy",
			                 thread->tid, SECONDS_FOR_ANY);
		usleep(polls < 64 ? 20 : 500);
	}
	return NULL;
}

static struct error *seize_new_threads(struct capture *capture, struct map *seen, bool *found_any)
{
	u32_vector tids = {0};
	struct error *error = NULL;
	procfs_threads(capture->pid, &tids);
	for (size_t i = 0; i < tids.count && !error; i++) {
		if (map_get(seen, tids.items[i]))
			continue;
		map_put(seen, tids.items[i], true);
		*found_any = true;
		error = seize(capture, (int)tids.items[i]);
	}
	vector_free(&tids);
	return error;
}

struct error *capture_stop_threads(struct capture *capture)
{
	AUTO(map_free) struct map seen = {0};
	double start = seconds_now();
	for (bool found_any = true; found_any;) {
		size_t first_new = capture->threads.count;
		found_any = false;
		TRY(seize_new_threads(capture, &seen, &found_any));
		for (size_t i = first_new; i < capture->threads.count; i++)
			TRY(await_thread(capture, &capture->threads.items[i], start));
	}
	size_t kept = 0;
	vector_each(thread, &capture->threads)
		if (thread->state != THREAD_GONE)
			capture->threads.items[kept++] = *thread;
	capture->threads.count = kept;
	if (!kept)
		return capture_target_gone(capture);
	capture->reader = capture->threads.items[0].tid;
	return NULL;
}

static size_t read_register_set(int tid, uintptr_t note, void *ret, size_t size)
{
	struct iovec buffer = {ret, size};
	return ptrace(PTRACE_GETREGSET, tid, (void *)note, &buffer) < 0 ? 0 : buffer.iov_len;
}

static void estimate_registers(const struct machine *machine, struct held_thread *thread)
{
	uint64_t sp = 0, pc = 0;
	size_t word = machine->word_size;
	if (!procfs_blocked_at(thread->tid, &sp, &pc))
		return;
	memcpy(thread->registers + machine->register_places[machine->sp_register] * word, &sp, word);
	memcpy(thread->registers + machine->pc_place * word, &pc, word);
	thread->known_registers = 1U << machine->sp_register;
}

// A process that is being torn down sleeps uninterruptibly too.
static bool is_dying(const struct capture *capture)
{
	struct task_status status;
	return !procfs_status(capture->pid, capture->reader, &status) || status.is_killed || !status.resident_bytes;
}

struct error *capture_read_registers(struct capture *capture)
{
	vector_each(thread, &capture->threads) {
		if (thread->state != THREAD_STOPPED)
			continue;
		size_t size =
			read_register_set(thread->tid, NT_PRSTATUS, thread->registers, sizeof thread->registers);
		if (!size)
			return capture_target_gone(capture);
		capture->machine = machine_of_register_set(size);
		if (!capture->machine)
			return error_new("process %d runs on a processor that heapinspect does not know; "
			                 "it reads x86-64, i386 and AArch64",
			                 capture->pid);
		thread->known_registers = UINT32_MAX;
		thread->vectors_size = read_register_set(thread->tid, NT_FPREGSET, thread->vectors, MAX_VECTOR_SET);
		if (capture->machine->tls_note)
			thread->tls_size = read_register_set(thread->tid, capture->machine->tls_note, thread->tls,
			                                     MAX_TLS_SET);
	}
	if (!capture->machine && is_dying(capture))
		return capture_target_gone(capture);
	if (!capture->machine)
		return error_new("no thread of process %d can be stopped: all are in uninterruptible sleep; "
		                 "try again when its disk or network file system answers",
		                 capture->pid);
	vector_each(thread, &capture->threads)
		if (thread->state == THREAD_STUCK)
			estimate_registers(capture->machine, thread);
	return NULL;
}

// A thread that never stopped cannot be detached. The kernel does that when our thread ends.
void capture_release_threads(struct capture *capture)
{
	vector_each(thread, &capture->threads)
		if (thread->state == THREAD_STOPPED)
			ptrace(PTRACE_DETACH, thread->tid, NULL, (void *)(uintptr_t)thread->signal);
}
