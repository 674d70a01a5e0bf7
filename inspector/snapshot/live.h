// Snapshots of running processes. The target is never written to, and runs again before this returns.
#pragma once

#include "snapshot/snapshot.h"

/** `pid` may be any thread of the process. On success the caller owns *ret. */
struct error *snapshot_take(int pid, struct journal *journal, struct snapshot **ret);
