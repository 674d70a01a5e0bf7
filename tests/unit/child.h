// A forked copy of the test as a live target. Whatever the test built before the fork is at the same address there.
#pragma once

#include "debuginfo/program.h"
#include "snapshot/live.h"
#include "unit.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct child {
	struct journal journal;
	struct search_paths paths;
	struct snapshot *snapshot;
	struct program *program;
};

static inline void assert_no_error(const struct error *error)
{
	if (error)
		fail_msg("%s", error_message(error));
}

/** In the child: lets the snapshot be taken. */
__attribute__((noinline, unused)) static void child_wait(int ready)
{
	close(ready);
	pause();
}

/** Runs `body` in a child until it calls child_wait(), takes a snapshot, and ends the child. */
static inline void child_inspect(struct child *child, void (*body)(int ready))
{
	int ends[2];
	assert_int_equal(pipe(ends), 0);
	pid_t pid = fork();
	assert_true(pid >= 0);
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		body(ends[1]);
		_exit(1);
	}
	close(ends[1]);
	char byte;
	assert_int_equal(read(ends[0], &byte, 1), 0);
	close(ends[0]);

	*child = (struct child){0};
	struct error *error = snapshot_take((struct live_request){.pid = pid}, &child->journal, &child->snapshot);
	if (!error)
		error = program_open(child->snapshot, &child->paths, &child->journal, &child->program);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	assert_no_error(error);
}

static inline void child_free(struct child *child)
{
	program_destroy(child->program);
	snapshot_destroy(child->snapshot);
	journal_free(&child->journal);
}
