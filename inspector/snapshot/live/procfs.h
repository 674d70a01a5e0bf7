// What /proc says about a process.
#pragma once

#include "snapshot/snapshot.h"

/** The fields of /proc/PID/task/TID/status that we use. */
struct task_status {
	char name[64];
	char state; // as ps shows it
	int process, tracer;
	unsigned user;
	bool is_kernel_thread, is_killed;
	uint64_t resident_bytes, peak_bytes, swapped_bytes, anonymous_bytes, shared_bytes;
};

/** False if there is no such thread. */
bool procfs_status(int pid, int tid, struct task_status *ret);

static inline bool task_is_dead(const struct task_status *status)
{
	return status->state == 'Z' || status->state == 'X';
}

/** Appends the ids of the process's threads. */
void procfs_threads(int pid, u32_vector *ret);

/** Appends the mappings, with their paths in the pool. False if they cannot be read. */
bool procfs_mappings(int tid, struct pool *pool, mapping_vector *ret);

/** The stack pointer and program counter of a thread that sleeps in the kernel. */
bool procfs_blocked_at(int tid, uint64_t *sp, uint64_t *pc);

/** How much more memory we can take before the machine, or our control group, runs short. */
uint64_t procfs_available_memory(void);
