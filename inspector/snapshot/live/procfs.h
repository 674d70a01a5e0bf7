// What /proc says about a process.
#pragma once

#include "snapshot/snapshot.h"

/** The fields of /proc/PID/task/TID/status that we use. */
struct task_status {
	char name[64];
	char state; // as ps shows it
	int process, tracer;
	unsigned user, thread_count;
	bool has_memory, is_kernel_thread, is_killed;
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

/** The status of some thread that still has the process's memory, and is not being killed. False if none has. */
bool procfs_living_thread(int pid, struct task_status *ret);

/** Appends the descriptors of the process's epoll sets. */
void procfs_epoll_sets(int tid, u32_vector *ret);
/** Appends the words that the process has given the set to keep, which are often pointers. */
void procfs_epoll_data(int tid, unsigned set, u64_vector *ret);

/** Appends the mappings that hold anonymous or swapped pages. The kernel walks all page tables for it. */
void procfs_written_mappings(int tid, range_vector *ret);

/** Opens /proc/TID/NAME for reading; else -1. */
int procfs_open(int tid, const char *name);
/** Opens the file behind the mapping, without touching the target's memory; else -1. */
int procfs_open_mapped_file(int tid, const struct mapping *mapping);

/** Appends the mappings, with their paths in the pool. False if they cannot be read. */
bool procfs_mappings(int tid, struct pool *pool, mapping_vector *ret);

/** The stack pointer and program counter of a thread that sleeps in the kernel. */
bool procfs_blocked_at(int tid, uint64_t *sp, uint64_t *pc);

/** How much more memory we can take before the machine, or our control group, runs short. */
uint64_t procfs_available_memory(void);
