// Takes a snapshot of a running process: prepare, stop, copy, release, and only then look at the copy.
#include "base/files.h"
#include "snapshot/live.h"
#include "snapshot/live/image.h"

#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>

struct job {
	struct capture capture;
	struct image image;
	struct map names; // thread id -> name, read before the stop
	int workers;
	int gate; // -1 unless the snapshot waits for the end of the process
	double pause;
	struct error *error;
};

static void job_free(struct job *job)
{
	struct capture *capture = &job->capture;
	vector_each(thread, &capture->threads)
		vector_free(&thread->frames);
	vector_each(fd, &capture->shared_files)
		close(*fd);
	vector_free(&capture->threads);
	vector_free(&capture->shared_files);
	vector_free(&capture->mappings);
	vector_free(&capture->resident);
	vector_free(&capture->swapped);
	vector_free(&capture->segments);
	vector_free(&capture->copies);
	pool_free(&capture->pool);
	map_free(&job->names);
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
	if (!capture->reader)
		return error_new("process %d has exited and is a zombie, whose memory is gone; "
		                 "if it left a core, name that instead",
		                 capture->pid);
	return NULL;
}

// A host that runs out of memory should lose the tool and not the patient.
static void volunteer_for_oom_killer(void)
{
	AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	if (fd >= 0)
		file_write_all(fd, "1000", strlen("1000"));
}

static struct error *prepare_image(struct job *job, const struct task_status *living)
{
	volunteer_for_oom_killer();
	return image_prepare(&job->image, living->anonymous_bytes + living->shared_bytes + living->swapped_bytes);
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
	TRY(capture_hold_at_end(capture, job->gate));
	struct task_status living = {0};
	capture->reader = 0;
	TRY(survey(job, capture->pid, &living));
	capture->reader = capture->threads.items[0].tid;
	return prepare_image(job, &living);
}

static struct error *copy_process(struct job *job)
{
	struct capture *capture = &job->capture;
	TRY(job->gate < 0 ? capture_stop_threads(capture) : await_end(job));
	TRY(capture_read_registers(capture));
	struct task_status memory = {0};
	procfs_status(capture->pid, capture->reader, &memory);
	capture->status.resident_bytes = memory.resident_bytes;
	capture->status.peak_bytes = memory.peak_bytes;
	capture->status.swapped_bytes = memory.swapped_bytes;
	vector_each(thread, &capture->threads)
		thread->name = map_get_pointer(&job->names, thread->tid);
	TRY(capture_plan_pages(capture));
	capture_unwind_threads(capture);
	TRY(image_fill(&job->image, capture));
	return is_still_held(capture) ? NULL : capture_target_gone(capture);
}

static void *hold_and_copy(void *argument)
{
	struct job *job = argument;
	omp_set_num_threads(job->workers);
	double start = seconds_now();
	job->error = copy_process(job);
	capture_release_threads(&job->capture);
	job->pause = seconds_now() - start;
	return NULL;
}

// The tracer is a thread of its own: when it ends, the kernel releases even what would not stop for it.
static struct error *run_tracer(struct job *job)
{
	static const int suspending[] = {SIGTSTP, SIGTTIN, SIGTTOU}; // our suspension would be the target's
	struct sigaction ignore = {.sa_handler = SIG_IGN}, saved[LENGTH(suspending)];
	for (size_t i = 0; i < LENGTH(suspending); i++)
		sigaction(suspending[i], &ignore, &saved[i]);
	pthread_t tracer;
	int cause = pthread_create(&tracer, NULL, hold_and_copy, job);
	if (!cause)
		pthread_join(tracer, NULL);
	for (size_t i = 0; i < LENGTH(suspending); i++)
		sigaction(suspending[i], &saved[i], NULL);
	return cause ? error_new("cannot start a thread: %s; raise `ulimit -u`", strerror(cause)) : job->error;
}

static struct error *finish(struct job *job, struct journal *journal, struct snapshot **ret)
{
	vector_each(thread, &job->capture.threads)
		if (thread->state == THREAD_STUCK)
			journal_warn(journal,
			             "thread %d is in uninterruptible sleep and did not stop, so its registers are "
			             "unknown and what only they hold looks leaked",
			             thread->tid);
	const uint8_t *bytes = job->image.bytes;
	job->image.bytes = NULL;
	return snapshot_from_image("the snapshot", bytes, job->image.size, -1, journal, ret);
}

struct error *snapshot_take(int pid, struct journal *journal, struct snapshot **ret)
{
	AUTO(job_free) struct job job = {.image.fd = -1, .workers = omp_get_max_threads(), .gate = -1};
	struct task_status living = {0};
	journal_phase(journal, "copying the process");
	TRY(survey(&job, pid, &living));
	TRY(prepare_image(&job, &living));
	TRY(run_tracer(&job));
	vector_push(&journal->timings, (struct timing){"the target's pause", job.pause});
	TRY(finish(&job, journal, ret));
	(*ret)->is_live = true;
	return NULL;
}

struct error *snapshot_take_at_end(int child, int gate, struct journal *journal, struct snapshot **ret)
{
	AUTO(job_free) struct job job = {{child}, .image.fd = -1, .workers = omp_get_max_threads(), .gate = gate};
	hold_and_copy(&job);
	TRY(job.error);
	return finish(&job, journal, ret);
}
