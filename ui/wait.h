// Waiting for a live process. It is only looked at through /proc, which neither stops it nor takes its locks.
#pragma once

#include "base/error.h"
#include "base/journal.h"

/** Returns once the process has that many bytes resident. Fails if it ends first. */
struct error *wait_for_size(int pid, uint64_t bytes, struct journal *journal);
