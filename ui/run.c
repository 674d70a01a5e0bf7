#include "ui/run.h"

#include "base/files.h"
#include "ui/messages.h"
#include "ui/record.h"
#include "ui/take.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

enum { COULD_NOT_START = 127 };

/** Waits until we trace it. If it cannot become the command, it writes errno to `complaints`. */
__attribute__((noreturn)) static void become_command(const struct options *options, int gate, int complaints)
{
	char unused;
	if (read(gate, &unused, 1) == 1) {
		dup2(STDERR_FILENO, STDOUT_FILENO); // ours is for the report
		execvp(options->command[0], options->command);
		int cause = errno;
		file_write_all(complaints, &cause, sizeof cause);
	}
	_exit(COULD_NOT_START);
}

// ^C is for the command, so that a server can be stopped and then inspected.
static struct error *follow(int child, int gate, struct journal *journal, struct snapshot **ret, int *status)
{
	struct sigaction ignore = {.sa_handler = SIG_IGN}, interrupt, quit;
	sigaction(SIGINT, &ignore, &interrupt);
	sigaction(SIGQUIT, &ignore, &quit);
	volunteer_for_oom_killer();
	struct error *error = snapshot_take_at_end(child, gate, journal, ret);
	close(gate);
	TEMP_FAILURE_RETRY(waitpid(child, status, 0));
	sigaction(SIGINT, &interrupt, NULL);
	sigaction(SIGQUIT, &quit, NULL);
	return error;
}

struct error *run_command(const struct options *options, struct journal *journal, struct snapshot **ret,
                          bool *has_failed)
{
	const char *name = options->command[0];
	TRY(options->records ? record_prepare() : NULL);
	// While SIGCHLD is ignored, as our caller may have it, the kernel throws a child's status away.
	struct sigaction inherited;
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
	int gate[2], complaints[2];
	int child = pipe2(gate, O_CLOEXEC) < 0 || pipe2(complaints, O_CLOEXEC) < 0 ? -1 : fork();
	if (child < 0)
		return error_new("cannot start %s: %s; raise `ulimit -u` or `ulimit -n`", name, strerror(errno));
	if (!child) {
		sigaction(SIGCHLD, &inherited, NULL);
		close(gate[1]);
		become_command(options, gate[0], complaints[1]);
	}
	close(gate[0]);
	close(complaints[1]);
	int status = 0, cause;
	struct error *error = follow(child, gate[1], journal, ret, &status);
	if (!error && read(complaints[0], &cause, sizeof cause) == sizeof cause) {
		snapshot_destroy(*ret);
		error = error_new("cannot run %s: %s; check its name and PATH", name, strerror(cause));
	}
	close(complaints[0]);
	*has_failed = !error && status;
	if (*has_failed && WIFSIGNALED(status))
		say("%s was ended by signal %d (%s)", name, WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (*has_failed)
		say("%s exited with status %d", name, WEXITSTATUS(status));
	return error;
}
