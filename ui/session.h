// The snapshots that the command line names, opened.
#pragma once

#include "debuginfo/module_store.h"
#include "heapwalkers/walkers.h"
#include "ui/debuginfod.h"
#include "ui/options.h"

struct session {
	struct journal journal, baseline_journal;
	struct settings settings, baseline_settings;
	struct walker_list walkers;
	struct debuginfod debuginfod;
	struct history history;
	struct module_store modules; // of the snapshot before, while a history is made
	struct report report;        // the options', about these snapshots
	bool command_failed;
	struct pool pool;
};

/**
 * *ret begins zeroed, and the caller frees it whatever the result. The options must outlive it. A browser can show
 * any view, and so needs more of a baseline than the options ask for.
 */
struct error *session_open(struct options *options, bool is_for_browser, struct session *ret);
void session_free(struct session *session);

/** Refuses a path that is one of the files being read. */
struct error *session_check_output(const struct options *options, const struct session *session, const char *path);
