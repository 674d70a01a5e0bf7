// All that is learnt from a stopped process, on its way into a core.
#pragma once

#include "snapshot/live/procfs.h"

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
	int fd;          // shared memory is read from its file, so that the target maps in nothing; else -1
	uint64_t file_offset;
};

struct capture {
	int pid;
	int reader;         // a thread to read through: the leader may be a zombie, which has no memory
	int last_signalled; // while following a child: the thread to which a signal last went
	struct task_status status;
	const struct machine *machine;
	VECTOR(struct held_thread) threads;

	mapping_vector mappings;
	range_vector resident, swapped;
	VECTOR(struct planned_segment) segments;
	VECTOR(struct planned_copy) copies;
	VECTOR(int) shared_files;
	uint64_t data_size;

	struct pool pool;
};

// attach.c. ptrace ties a tracee to one thread of ours, so one thread must call all three.

/** Stops every thread, sending no signal. After a failure, too, the caller releases them. */
struct error *capture_stop_threads(struct capture *capture);
struct error *capture_read_registers(struct capture *capture);
void capture_release_threads(struct capture *capture);

/** watch.c: opens the gate, and instead of stopping the threads, holds each as the process ends. */
struct error *capture_hold_at_end(struct capture *capture, int gate);

/** obstacle.c: the error for a target that went away in the middle. */
struct error *capture_target_gone(const struct capture *capture);

/** obstacle.c: why the kernel refused to let us trace the thread, and what to do about it. */
struct error *capture_explain_refusal(int pid, int tid);

/** unwind.c: records frames as libunwind sees them, within a fixed budget. */
void capture_unwind_threads(struct capture *capture);

/** pages.c: reads the mappings and decides which pages to copy. */
struct error *capture_plan_pages(struct capture *capture);

/** core_writer.c: all of the core that comes before its data, padded to a page. */
void capture_write_headers(const struct capture *capture, byte_vector *ret);
