// All that is learnt from a stopped process, on its way into a core.
#pragma once

#include "snapshot/live/procfs.h"

#include <stdatomic.h>

enum { MAX_REGISTER_SET = 34 * 8, MAX_VECTOR_SET = 528, MAX_TLS_SET = 48 };

struct held_thread {
	int tid;
	enum { THREAD_STOPPING, THREAD_STOPPED, THREAD_STUCK, THREAD_GONE } state;
	int signal; // one that was on its way to the thread, and is delivered on release
	int fatal_signal;

	const char *name;
	uint32_t known_registers;
	uint8_t registers[MAX_REGISTER_SET], vectors[MAX_VECTOR_SET], tls[MAX_TLS_SET];
	size_t vectors_size, tls_size;
	u64_vector wide_vectors; // the words of the wider vector registers that are not zero
	VECTOR(struct registers) frames;
};

/** A PT_LOAD of the core: `stored` bytes from `start` are in the image, and the rest up to `end` are not. */
struct planned_segment {
	uint64_t start, end, stored;
	uint64_t offset; // from the start of the core's data
	unsigned flags;
};

/** Memory to copy into the image. */
struct planned_copy {
	uint64_t start, end;
	uint64_t offset; // from the start of the core's data
	const struct mapping *mapping;
	bool is_from_file; // it is read from the mapping's file, so that the target maps in nothing
};

typedef VECTOR(struct planned_copy) planned_copy_vector;

struct capture {
	int pid;
	bool skips_swapped;
	int reader;         // a thread to read through: the leader may be a zombie, which has no memory
	atomic_int seizing; // the thread for which the tracer is in PTRACE_SEIZE; else 0
	atomic_bool is_done_seizing;
	bool lost_threads;     // the attempt failed because the process ended or called exec
	double stopped_at;     // when the first thread was interrupted; 0 before
	double patience;       // if not 0, the seconds from then after which the stop is given up
	bool was_slow_to_stop; // that has happened
	struct task_status status;
	const struct machine *machine;
	VECTOR(struct held_thread) threads;

	mapping_vector mappings;
	range_vector resident, swapped;
	VECTOR(struct planned_segment) segments;
	planned_copy_vector copies;
	unread_vector unread;
	uint64_t data_size;
	struct approximation approximation;

	u64_vector epoll_data;

	struct pool pool;
};

// ptrace ties a tracee to one thread of ours, so all that stops, reads or releases threads runs in the tracer.

/**
 * tracer.c: runs the function in a thread of its own, whose end releases whatever it still traces. The function
 * returns a `struct error *`.
 */
struct error *capture_run_tracer(struct capture *capture, void *(*trace)(void *), void *argument);
/** Reaps the traced threads that have ended. Any thread of ours may call it. */
void capture_reap_threads(const struct capture *capture);

/** attach.c: stops every thread, sending no signal. After a failure, too, the caller releases them. */
struct error *capture_stop_threads(struct capture *capture);
void capture_release_threads(struct capture *capture);

/** watch.c: opens the gate, and instead of stopping the threads, holds each as the process ends. */
struct error *capture_hold_at_end(struct capture *capture, int gate);

/** registers.c: also learns the machine. */
struct error *capture_read_registers(struct capture *capture);

/** obstacle.c: the error for a target whose threads went away in the middle. Sets `lost_threads`. */
struct error *capture_target_gone(struct capture *capture);

/** obstacle.c: why the kernel refused to let us trace the thread, and what to do about it. */
struct error *capture_explain_refusal(int pid, int tid);

/** unwind.c: records frames as libunwind sees them, within a fixed budget. */
void capture_unwind_threads(struct capture *capture);

/** pages.c: each replaces what an earlier call found. The second decides which pages of the mappings to copy. */
struct error *capture_read_mappings(struct capture *capture);
void capture_plan_pages(struct capture *capture);

/** core_writer.c: all of the core that comes before its data, padded to a page and to at least `least_size` bytes.
 */
void capture_write_headers(const struct capture *capture, size_t least_size, byte_vector *ret);
