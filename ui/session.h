// The snapshots that the command line names, opened.
#pragma once

#include "heapwalkers/walkers.h"
#include "ui/debuginfod.h"
#include "ui/options.h"

struct session {
	struct journal journal, baseline_journal;
	struct settings settings, baseline_settings;
	struct walker_list walkers;
	struct debuginfod debuginfod;
	struct report report; // the options', about these snapshots
	bool command_failed;
	struct pool pool;
};

/** *ret begins zeroed, and the caller frees it whatever the result. The options must outlive it. */
struct error *session_open(struct options *options, struct session *ret);
void session_free(struct session *session);

/** Refuses a path that is one of the files being read. */
struct error *session_check_output(const struct options *options, const struct session *session, const char *path);
