#include "ui/wait.h"

#include "base/text.h"
#include "snapshot/live/procfs.h"
#include "ui/retake.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/uio.h>

/** The time between two looks shrinks as the process nears the size, so that even the fastest growth is caught. */
static const double FASTEST_GROWTH = 4e9, SHORTEST_WAIT = 0.01, LONGEST_WAIT = 0.1;

// The first thread may have ended while others go on.
static bool read_living_status(int pid, struct task_status *ret)
{
	bool is_alive = procfs_status(pid, pid, ret) && !task_is_dead(ret);
	u32_vector threads = {0};
	if (!is_alive)
		procfs_threads(pid, &threads);
	vector_each(thread, &threads)
		is_alive = is_alive || (procfs_status(pid, (int)*thread, ret) && !task_is_dead(ret));
	vector_free(&threads);
	return is_alive;
}

// Better to hear that now than after hours of waiting. The address is not mapped, so nothing is read.
static bool is_forbidden(int pid)
{
	char byte;
	struct iovec ours = {.iov_base = &byte, .iov_len = 1}, theirs = {.iov_len = 1};
	AUTO_FREE char *path = string_format("/proc/%d/mem", pid);
	AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	return memory < 0 && process_vm_readv(pid, &ours, 1, &theirs, 1, 0) < 0 && errno == EPERM;
}

struct error *wait_for_size(int pid, uint64_t bytes, struct journal *journal)
{
	struct task_status status;
	if (!read_living_status(pid, &status) || status.is_kernel_thread || is_forbidden(pid))
		return NULL; // taking the snapshot fails, and says why
	journal_phase(journal, "waiting for the process to grow");
	uint64_t largest = 0;
	do {
		if (status.resident_bytes >= bytes)
			return NULL;
		largest = max_u64(largest, status.resident_bytes);
		double to_reach = (double)(bytes - status.resident_bytes) / FASTEST_GROWTH;
		sleep_until(seconds_now() + fmin(fmax(to_reach, SHORTEST_WAIT), LONGEST_WAIT));
	} while (read_living_status(pid, &status));
	return error_new("process %d ended before it had %s resident, and the most seen was %s; give --when-rss a "
	                 "smaller size",
	                 pid, human_size(bytes).text, human_size(largest).text);
}

bool wait_until(int pid, double due, const volatile sig_atomic_t *is_interrupted)
{
	for (struct task_status status; read_living_status(pid, &status);
	     sleep_until(fmin(due, seconds_now() + LONGEST_WAIT)))
		if (*is_interrupted || seconds_now() >= due)
			return true;
	return false;
}
