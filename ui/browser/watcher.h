// While a key is being answered, a second thread has the terminal. If the answer takes long it shows the progress,
// and reads keys: Esc stops the work, and others wait for their turn. So the work itself needs no locks.
#pragma once

#include "ui/browser/progress.h"
#include "ui/browser/terminal.h"

#include <pthread.h>

struct watcher {
	struct terminal *terminal;
	struct progress *progress;
	bool is_typing; // the work is for a prompt, and any change to that makes it useless

	VECTOR(struct key) waiting;
	int wake_fd;
	pthread_t thread;
	bool is_running;
};

/** The caller leaves the terminal alone until watcher_end(). If no thread can be had, the work goes unwatched. */
void watcher_begin(struct watcher *watcher, bool is_typing);
void watcher_end(struct watcher *watcher);

/** Waits for a key; those that came during the work are first. */
struct key watcher_next_key(struct watcher *watcher);
