// Takes a snapshot of a running process: prepare, stop, copy, release, and only then look at the copy.
#include "base/files.h"
#include "snapshot/live.h"
#include "snapshot/live/brief.h"

#include <errno.h>
#include <omp.h>
#include <sys/ptrace.h>

/** A process that calls exec under us is another program afterwards, and we begin again. */
enum { MOST_ATTEMPTS = 20, MICROSECONDS_BETWEEN_ATTEMPTS = 2000 };

/** Beyond a few workers, the memory's bandwidth sets the pace. */
enum { MOST_USEFUL_WORKERS = 4 };
static const double BYTES_A_WORKER_COPIES_IN_A_SECOND = 4.5e9;

struct job {
	struct capture capture;
	struct image image;
	struct map names;      // thread id -> name, read before the stop
	u32_vector epoll_sets; // their descriptors, likewise
	int workers;
	int gate; // -1 unless the snapshot waits for the end of the process
	double max_pause;
	double pause;
};

static void job_free(struct job *job)
{
	struct capture *capture = &job->capture;
	vector_each(thread, &capture->threads) {
		vector_free(&thread->frames);
		vector_free(&thread->wide_vectors);
	}
	vector_free(&capture->threads);
	vector_free(&capture->mappings);
	vector_free(&capture->resident);
	vector_free(&capture->swapped);
	vector_free(&capture->segments);
	vector_free(&capture->copies);
	vector_free(&capture->unread);
	vector_free(&capture->epoll_data);
	pool_free(&capture->pool);
	map_free(&job->names);
	vector_free(&job->epoll_sets);
	image_free(&job->image);
}

// Finds the process, the names of its threads, and a living thread's account of its memory.
static struct error *survey(struct job *job, int id, struct task_status *living)
{
	struct capture *capture = &job->capture;
	struct task_status status;
	if (!procfs_status(id, id, &status) || !procfs_status(status.process, status.process, &capture->status))
		return error_new("there is no process %d; `ps -e` or `pidof NAME` gives the right id", id);
	capture->pid = status.process;
	if (capture->pid == getpid())
		return error_new("process %d is this heapinspect; name the process to inspect", id);
	if (capture->status.is_kernel_thread)
		return error_new("process %d is a kernel thread, which has no heap; name an ordinary process", id);

	u32_vector tids = {0};
	procfs_threads(capture->pid, &tids);
	vector_each(tid, &tids) {
		AUTO_TEXT name = {0};
		if (file_read_text(&name, "/proc/%d/task/%u/comm", capture->pid, *tid) && name.count)
			map_put_pointer(&job->names, *tid,
			                pool_intern_part(&capture->pool, name.items, name.count - 1));
		if (!capture->reader && procfs_status(capture->pid, (int)*tid, living) && !task_is_dead(living))
			capture->reader = (int)*tid;
	}
	vector_free(&tids);
	capture->lost_threads = !capture->reader; // an exec may have been moving its thread to the leader's id
	if (!capture->reader)
		return error_new("process %d has exited and is a zombie, whose memory is gone; "
		                 "if it left a core, name that instead",
		                 capture->pid);
	procfs_epoll_sets(capture->reader, &job->epoll_sets);
	return NULL;
}

static struct error *prepare_image(struct job *job, const struct task_status *living)
{
	uint64_t swapped = job->capture.skips_swapped ? 0 : living->swapped_bytes;
	return image_prepare(&job->image, living->anonymous_bytes + living->shared_bytes + swapped);
}

// Only a kill gets a thread out of a ptrace stop, so if one is still in it, the memory was whole throughout.
static bool is_still_held(const struct capture *capture)
{
	unsigned long unused;
	vector_each(thread, &capture->threads)
		if (thread->state == THREAD_STOPPED)
			return ptrace(PTRACE_GETEVENTMSG, thread->tid, NULL, &unused) == 0;
	return false;
}

static struct error *await_end(struct job *job)
{
	struct capture *capture = &job->capture;
	capture->is_done_seizing = true;
	TRY(capture_hold_at_end(capture, job->gate));
	struct task_status living = {0};
	capture->reader = 0;
	TRY(survey(job, capture->pid, &living));
	capture->reader = capture->threads.items[0].tid;
	return prepare_image(job, &living);
}

static void describe_process(struct job *job)
{
	struct capture *capture = &job->capture;
	struct task_status memory = {0};
	procfs_status(capture->pid, capture->reader, &memory);
	capture->status.resident_bytes = memory.resident_bytes;
	capture->status.peak_bytes = memory.peak_bytes;
	capture->status.swapped_bytes = memory.swapped_bytes;
	vector_each(thread, &capture->threads)
		thread->name = map_get_pointer(&job->names, thread->tid);
	vector_each(set, &job->epoll_sets)
		procfs_epoll_data(capture->reader, *set, &capture->epoll_data);
}

static struct error *copy_process(struct job *job)
{
	struct capture *capture = &job->capture;
	TRY(job->gate < 0 ? capture_stop_threads(capture) : await_end(job));
	capture->is_done_seizing = true;
	TRY(capture_read_registers(capture));
	describe_process(job);
	TRY(capture_read_mappings(capture));
	capture_plan_pages(capture);
	capture_unwind_threads(capture);
	TRY(image_fill(&job->image, capture));
	return is_still_held(capture) ? NULL : capture_target_gone(capture);
}

static void *hold_and_copy(void *argument)
{
	struct job *job = argument;
	omp_set_num_threads(job->workers);
	double start = seconds_now();
	struct error *error = copy_process(job);
	capture_release_threads(&job->capture);
	job->pause = seconds_now() - start;
	return error;
}

static struct error *copy_running_process(struct job *job, struct journal *journal)
{
	struct capture *capture = &job->capture;
	AUTO(copier_close) struct copier copier = copier_open(capture);
	if (copier.memory < 0)
		return errno == EACCES || errno == EPERM ? capture_explain_refusal(capture->pid, capture->reader)
		                                         : capture_target_gone(capture);
	TRY(capture_with_brief_pause(&copier, &job->image, job->max_pause, journal));
	describe_process(job);
	TRY(image_write_headers(&job->image, capture));
	return copier_has_target(&copier) ? NULL : capture_target_gone(capture);
}

static struct error *run_job(struct job *job, struct journal *journal, struct snapshot **ret)
{
	job->workers = omp_get_max_threads();
	TRY(job->max_pause ? copy_running_process(job, journal)
	                   : capture_run_tracer(&job->capture, hold_and_copy, job));
	const uint8_t *bytes = job->image.bytes;
	job->image.bytes = NULL;
	return snapshot_from_image("the snapshot", bytes, job->image.size, -1, journal, ret);
}

static struct error *attempt(struct job *job, int id, struct journal *journal, struct snapshot **ret)
{
	struct task_status living = {0};
	TRY(survey(job, id, &living));
	TRY(prepare_image(job, &living));
	TRY(run_job(job, journal, ret));
	(*ret)->is_live = true;
	return NULL;
}

struct error *snapshot_take(struct live_request request, struct journal *journal, struct snapshot **ret)
{
	journal_phase(journal, "copying the process");
	double pause = 0;
	for (unsigned attempts = 1;; attempts++) {
		AUTO(job_free)
		struct job job = {.capture.skips_swapped = request.skips_swapped,
		                  .image.fd = -1,
		                  .gate = -1,
		                  .max_pause = request.max_pause};
		struct error *error = attempt(&job, request.pid, journal, ret);
		pause += job.pause;
		if (!error && !request.max_pause)
			journal_pause(journal, pause);
		if (!error || !job.capture.lost_threads)
			return error;
		request.pid = job.capture.pid;
		usleep(attempts * MICROSECONDS_BETWEEN_ATTEMPTS);
		struct task_status living;
		if (!procfs_living_thread(request.pid, &living))
			return error;
		error_destroy(error);
		if (attempts == MOST_ATTEMPTS)
			return error_new("process %d called exec during each of %d attempts to stop it; "
			                 "try again when it has settled",
			                 request.pid, MOST_ATTEMPTS);
	}
}

uint64_t process_swapped_bytes(int pid)
{
	struct task_status living;
	return procfs_living_thread(pid, &living) ? living.swapped_bytes : 0;
}

double live_expected_pause(struct live_request request)
{
	struct task_status living;
	if (!procfs_living_thread(request.pid, &living))
		return 0;
	double workers = (double)min_u64(min_u64(omp_get_max_threads(), omp_get_num_procs()), MOST_USEFUL_WORKERS);
	return (double)(living.anonymous_bytes + living.shared_bytes) /
	       (workers * BYTES_A_WORKER_COPIES_IN_A_SECOND);
}

struct error *snapshot_take_at_end(int child, int gate, struct journal *journal, struct snapshot **ret)
{
	AUTO(job_free) struct job job = {.capture.pid = child, .image.fd = -1, .gate = gate};
	return run_job(&job, journal, ret);
}
