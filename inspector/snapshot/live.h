// Snapshots of running processes. The target is never written to, and runs again before this returns.
#pragma once

#include "snapshot/snapshot.h"

struct live_request {
	int pid;            // of any thread of the process
	bool skips_swapped; // swapped pages stay where they are, and are missing from the snapshot
	double max_pause;   // in seconds. If not 0, the process is copied while it runs, and the snapshot is
	                    // approximate
};

/**
 * On success the caller owns *ret. The target waits for as long as we are suspended, so the caller should not let
 * job control do that meanwhile.
 */
struct error *snapshot_take(struct live_request request, struct journal *journal, struct snapshot **ret);

/** Roughly for how many seconds a snapshot without `max_pause` would stop the process. */
double live_expected_pause(struct live_request request);

/** How much a snapshot would bring back from swap. */
uint64_t process_swapped_bytes(int pid);

/**
 * Follows a child of ours to its exit or its crash, and takes the snapshot then. The child waits for a byte on the
 * pipe whose writing end is `gate`. It is left for the caller to reap, who must not ignore SIGCHLD.
 */
struct error *snapshot_take_at_end(int child, int gate, struct journal *journal, struct snapshot **ret);
