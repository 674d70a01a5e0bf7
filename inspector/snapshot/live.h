// Snapshots of running processes. The target is never written to, and runs again before this returns.
#pragma once

#include "snapshot/snapshot.h"

/** `pid` may be any thread of the process. On success the caller owns *ret. */
struct error *snapshot_take(int pid, struct journal *journal, struct snapshot **ret);

/**
 * Follows a child of ours to its exit or its crash, and takes the snapshot then. The child waits for a byte on the
 * pipe whose writing end is `gate`. It is left for the caller to reap.
 */
struct error *snapshot_take_at_end(int child, int gate, struct journal *journal, struct snapshot **ret);
