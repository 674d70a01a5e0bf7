// As in the live migration of a virtual machine, nearly all is copied while the process runs:
//   1. Copy every page, and then read all again to see which have changed (replica.c).
//   2. Read those again in ever shorter rounds, so that less and less changes in between (revisit.c).
//   3. Stop the threads for their registers, the list of mappings, the stacks, and a last round against the clock.
//   4. Let them go, and fetch the pages that had been touched for the first time just before the stop.
// Unlike a hypervisor we cannot know that nothing was missed, so the snapshot is marked as approximate.
#include "snapshot/live/brief.h"

#include "base/text.h"
#include "snapshot/live/pagemap.h"
#include "snapshot/live/revisit.h"

#include <math.h>
#include <pthread.h>

// Shares of the limit. What is left after the last round is for letting the threads go.
static const double SHARE_FOR_STOPPING = 0.4, SHARE_FOR_MAPPINGS = 0.15, SHARE_UNTIL_RELEASE = 0.65;

enum {
	MOST_STOPS = 20, // all but the last are given up if the threads are slow to come
	MICROSECONDS_BETWEEN_STOPS = 50000,
	SMALLEST_ROUND = 4096, // pages
	ROUNDS_AT_SMALLEST = 3,
	MOST_PAGES_IN_PAUSE = 1 << 20,
	HEAT_OF_A_NEW_PAGE = 2,
	RED_ZONE = 128,
	NEW_STACK_BYTES = 512 << 10,
	DEEPEST_STACK = 256 << 10, // deeper frames seldom change, and a coroutine's mapping may be a whole heap
};

/** A little less than it takes to stop a thread, read its registers and release it. */
static const double SECONDS_FOR_A_THREAD = 20e-6;

struct brief {
	struct capture *capture;
	struct replica replica;
	struct revisit revisit;
	double limit;
	double seconds_for_mappings; // what it took to read them last
	double pause, longest_pause;
};

static void brief_free(struct brief *brief)
{
	revisit_free(&brief->revisit);
	replica_free(&brief->replica);
}

static struct error *read_mappings(struct brief *brief)
{
	double start = seconds_now();
	TRY(capture_read_mappings(brief->capture));
	brief->seconds_for_mappings = seconds_now() - start;
	return NULL;
}

static struct error *plan_again(struct brief *brief)
{
	TRY(read_mappings(brief));
	capture_plan_pages(brief->capture);
	replica_drop_unplanned(&brief->replica);
	return NULL;
}

static struct error *copy_new_pages(struct brief *brief, uint8_t heat)
{
	struct replica *replica = &brief->replica;
	planned_copy_vector copies = {0};
	struct error *error = replica_add(replica, &brief->capture->copies, heat, &copies);
	error = error ?: copier_read_all(replica->copier, &copies, image_data(replica->image));
	vector_free(&copies);
	return error;
}

static void run_rounds(struct brief *brief, size_t most_pages, size_t fewest_pages)
{
	for (size_t pages = most_pages; pages >= fewest_pages; pages /= 2) {
		revisit_prepare(&brief->revisit);
		revisit_run(&brief->revisit, max_u64(pages, SMALLEST_ROUND), INFINITY);
	}
}

static struct error *copy_running(struct brief *brief)
{
	TRY(plan_again(brief));
	TRY(copy_new_pages(brief, 0));
	TRY(plan_again(brief));
	TRY(replica_refresh(&brief->replica));
	TRY(copy_new_pages(brief, HEAT_OF_A_NEW_PAGE));
	run_rounds(brief, brief->replica.history.count / 4, SMALLEST_ROUND);
	return NULL;
}

// Planning takes long enough for much to change, so rounds must follow it.
static struct error *catch_up(struct brief *brief)
{
	TRY(plan_again(brief));
	TRY(copy_new_pages(brief, HEAT_OF_A_NEW_PAGE));
	TRY(replica_keep_spare(&brief->replica, NEW_STACK_BYTES));
	for (unsigned i = 0; i < ROUNDS_AT_SMALLEST; i++)
		run_rounds(brief, SMALLEST_ROUND, SMALLEST_ROUND);
	revisit_prepare(&brief->revisit);
	return NULL;
}

static void plan_stack(struct brief *brief, const struct held_thread *thread, planned_copy_vector *ret)
{
	const struct machine *machine = brief->capture->machine;
	uint64_t top = load_number(thread->registers + (size_t)machine->register_places[machine->sp_register] *
	                                                       machine->word_size,
	                           machine->word_size);
	const struct mapping *mapping = ranges_find(&brief->capture->mappings, top);
	if (!mapping)
		return;
	uint64_t start = max_u64(align_down(top - RED_ZONE, (uint64_t)getpagesize()), mapping->start);
	page_run_vector runs = {0};
	pagemap_read(brief->replica.copier->pagemap, start, min_u64(start + DEEPEST_STACK, mapping->end), &runs);
	vector_each(run, &runs)
		if (run->state == (PAGE_RESIDENT | PAGE_PRIVATE))
			vector_push(ret, (struct planned_copy){
						 .start = run->start, .end = run->end, .mapping = mapping});
	vector_free(&runs);
}

// A stack may have grown, or be new. Such pages are read at once, so that none is left empty when time runs out.
static struct error *put_stacks_first(struct brief *brief, double deadline)
{
	struct replica *replica = &brief->replica;
	planned_copy_vector stacks = {0}, fresh = {0};
	vector_each(thread, &brief->capture->threads)
		if (thread->known_registers && seconds_now() < deadline)
			plan_stack(brief, thread, &stacks);
	ranges_make_disjoint(&stacks);
	struct error *error = replica_add(replica, &stacks, HEAT_OF_A_NEW_PAGE, &fresh);
	for (size_t i = 0; !error && i < fresh.count; i++)
		copier_read(replica->copier, &fresh.items[i], image_data(replica->image) + fresh.items[i].offset);
	vector_each(stack, &stacks)
		revisit_put_first(&brief->revisit, (struct range){.start = stack->start, .end = stack->end});
	vector_free(&stacks);
	vector_free(&fresh);
	return error;
}

static struct error *read_stopped(struct brief *brief)
{
	struct capture *capture = brief->capture;
	TRY(capture_stop_threads(capture));
	capture->is_done_seizing = true;
	TRY(capture_read_registers(capture));
	double deadline = capture->stopped_at + brief->limit * SHARE_UNTIL_RELEASE;
	if (brief->seconds_for_mappings < brief->limit * SHARE_FOR_MAPPINGS)
		TRY(read_mappings(brief));
	TRY(put_stacks_first(brief, deadline));
	revisit_run(&brief->revisit, MOST_PAGES_IN_PAUSE, deadline);
	return NULL;
}

// On a busy machine the tracer would wait for a processor behind the very threads that it has yet to stop or has
// just released, while the others stay held. It has real-time priority if it may, for the few milliseconds it
// lives.
static void *hold_briefly(void *argument)
{
	struct brief *brief = argument;
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
	struct error *error = read_stopped(brief);
	capture_release_threads(brief->capture);
	brief->pause = brief->capture->stopped_at ? seconds_now() - brief->capture->stopped_at : 0;
	return error;
}

static struct error *stop_briefly(struct brief *brief, struct journal *journal)
{
	struct capture *capture = brief->capture;
	bool can_meet_limit = capture->status.thread_count * SECONDS_FOR_A_THREAD < brief->limit;
	for (unsigned stops = 1;; stops++) {
		TRY(catch_up(brief));
		capture->threads.count = 0;
		capture->stopped_at = brief->pause = 0;
		capture->is_done_seizing = capture->was_slow_to_stop = false;
		capture->patience = can_meet_limit && stops < MOST_STOPS ? brief->limit * SHARE_FOR_STOPPING : 0;
		struct error *error = capture_run_tracer(capture, hold_briefly, brief);
		journal_pause(journal, brief->pause);
		brief->longest_pause = fmax(brief->longest_pause, brief->pause);
		if (!capture->was_slow_to_stop)
			return error;
		error_destroy(error);
		usleep(MICROSECONDS_BETWEEN_STOPS);
	}
}

static void warn_of_long_pause(const struct brief *brief, struct journal *journal)
{
	size_t threads = brief->capture->threads.count;
	if (brief->longest_pause > brief->limit)
		journal_warn(
			journal,
			"--max-pause %g could not be met: the pause was %.1f ms, because the process's %s thread%s "
			"must each get a processor to be stopped and released; give a higher limit%s",
			brief->limit * 1e3, brief->longest_pause * 1e3, human_count(threads).text, plural(threads),
			geteuid() ? ", or run as root, which lets heapinspect go first" : "");
}

// Memory that was unmapped between a plan and its copy cannot be read, and is no loss.
static void forget_refusals(struct capture *capture)
{
	size_t kept = 0;
	vector_each(unread, &capture->unread)
		if (unread->cause != UNREAD_REFUSED)
			capture->unread.items[kept++] = *unread;
	capture->unread.count = kept;
}

struct error *capture_with_brief_pause(const struct copier *copier, struct image *image, double limit,
                                       struct journal *journal)
{
	struct capture *capture = copier->capture;
	AUTO(brief_free)
	struct brief brief = {.capture = capture,
	                      .replica = {.capture = capture, .image = image, .copier = copier},
	                      .limit = limit};
	brief.revisit.replica = &brief.replica;
	TRY(image_begin_with_data(image));
	TRY(copy_running(&brief));
	TRY(stop_briefly(&brief, journal));
	capture_plan_pages(capture); // of the mappings as they were in the pause
	TRY(copy_new_pages(&brief, HEAT_OF_A_NEW_PAGE));
	forget_refusals(capture);
	replica_lay_out(&brief.replica);
	capture->approximation = revisit_measure(&brief.revisit);
	warn_of_long_pause(&brief, journal);
	return NULL;
}
