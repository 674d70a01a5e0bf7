// Waiting for a live process. It is only looked at through /proc, which neither stops it nor takes its locks.
#pragma once

#include "base/error.h"
#include "base/journal.h"

#include <signal.h>

/** Returns once the process has that many bytes resident. Fails if it ends first. */
struct error *wait_for_size(int pid, uint64_t bytes, struct journal *journal);

/**
 * Returns at `due`, a time of seconds_now(), or as soon as *is_interrupted is set. False if the process ends first.
 */
bool wait_until(int pid, double due, const volatile sig_atomic_t *is_interrupted);
