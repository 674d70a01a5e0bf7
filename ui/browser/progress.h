// How far long work has got, and whether the user has stopped it. The worker and the watcher share it.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { UNKNOWN_PERCENT = -1, PROGRESS_STRIDE = 4096 };

struct progress {
	_Atomic(const char *) task;
	atomic_int percent;
	atomic_bool is_stopped;
};

static inline void progress_begin(struct progress *progress, const char *task)
{
	atomic_store_explicit(&progress->task, task, memory_order_relaxed);
	atomic_store_explicit(&progress->percent, UNKNOWN_PERCENT, memory_order_relaxed);
}

/** Cheap enough for the condition of any loop. `total` is 0 if it is not known. */
static inline bool progress_goes_on(struct progress *progress, size_t done, size_t total)
{
	if (total && done % PROGRESS_STRIDE == 0)
		atomic_store_explicit(&progress->percent, (int)(100 * done / total), memory_order_relaxed);
	return !atomic_load_explicit(&progress->is_stopped, memory_order_relaxed);
}
