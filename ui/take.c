#include "ui/take.h"

#include "base/files.h"
#include "ui/messages.h"

#include <fcntl.h>
#include <signal.h>

static const double LONG_PAUSE = 1; // seconds

void volunteer_for_oom_killer(void)
{
	AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		file_write_all(fd, "1000", strlen("1000"));
}

void warn_of_swap(struct live_request request)
{
	uint64_t bytes = request.skips_swapped ? 0 : process_swapped_bytes(request.pid);
	if (bytes)
		say("warning: %s of process %d is in swap; reading it brings it back into memory while the process "
		    "waits, and --skip-swapped leaves it there",
		    human_size(bytes).text, request.pid);
}

void warn_of_long_pause(struct live_request request)
{
	double seconds = request.max_pause || !isatty(STDERR_FILENO) ? 0 : live_expected_pause(request);
	if (seconds > LONG_PAUSE)
		say("process %d will be stopped for about %.1f s; --max-pause MS copies it while it runs, and "
		    "gives an approximate snapshot",
		    request.pid, seconds);
}

struct error *take_snapshot(struct live_request request, struct journal *journal, struct snapshot **ret)
{
	static const int suspending[] = {SIGTSTP, SIGTTIN, SIGTTOU};
	struct sigaction ignore = {.sa_handler = SIG_IGN}, saved[LENGTH(suspending)];
	volunteer_for_oom_killer();
	for (size_t i = 0; i < LENGTH(suspending); i++)
		sigaction(suspending[i], &ignore, &saved[i]);
	struct error *error = snapshot_take(request, journal, ret);
	for (size_t i = 0; i < LENGTH(suspending); i++)
		sigaction(suspending[i], &saved[i], NULL);
	return error;
}
