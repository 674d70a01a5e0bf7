#include "ui/retake.h"

#include "ui/take.h"

#include <time.h>

/** A busy program can spend half its time collecting. Each wait is twice the one before. */
enum { MOST_RETAKES = 5 };
static const double FIRST_WAIT = 0.02;

void sleep_until(double due)
{
	for (double left; (left = due - seconds_now()) > 0;)
		nanosleep(&(struct timespec){.tv_sec = (time_t)left,
		                             .tv_nsec = (long)((left - (double)(time_t)left) * 1e9)},
		          NULL);
}

/** NULL if there is no other. Else the journal has begun again. */
static struct snapshot *take_again(struct live_request request, unsigned retakes, struct journal *journal)
{
	if (retakes == MOST_RETAKES)
		return NULL;
	journal_phase(journal, "waiting for a collection to end");
	sleep_until(seconds_now() + FIRST_WAIT * (1 << retakes));
	journal_phase(journal, NULL);
	struct journal fresh = {.on_phase = journal->on_phase, .listener = journal->listener};
	vector_each(timing, &journal->timings) // every pause counts
		vector_push(&fresh.timings, *timing);
	struct snapshot *snapshot;
	struct error *error = take_snapshot(request, &fresh, &snapshot);
	if (error) {
		error_destroy(error);
		journal_free(&fresh);
		return NULL;
	}
	journal_free(journal);
	*journal = fresh;
	return snapshot;
}

struct error *retake_analysis(struct live_request request, struct analysis **analysis)
{
	const struct settings *settings = (*analysis)->settings;
	struct journal *journal = (*analysis)->journal;
	for (unsigned retakes = 0; journal->was_bad_moment; retakes++) {
		struct snapshot *snapshot = take_again(request, retakes, journal);
		if (!snapshot)
			break;
		analysis_destroy(*analysis);
		*analysis = NULL;
		TRY(analysis_open(snapshot, settings, journal, analysis));
	}
	return NULL;
}

// Only collected heaps have bad moments, and their walkers are quick to see that a process has none.
static struct error *look_for_collection(const struct snapshot *snapshot, const struct settings *settings,
                                         bool *ret)
{
	VECTOR(const struct heap_walker *) walkers = {0};
	for (const struct heap_walker *const *walker = settings->walkers; *walker; walker++)
		if ((*walker)->is_collected)
			vector_push(&walkers, *walker);
	vector_push(&walkers, NULL);
	struct search_paths paths = settings->paths;
	paths.remote = NULL;
	AUTO(journal_free) struct journal journal = {.is_approximate = snapshot->approximation.is_approximate};
	struct program *program = NULL;
	struct heaps *heaps = NULL;
	struct error *error = program_open(snapshot, &paths, &journal, &program);
	struct error *refusal = error ? NULL : heaps_walk(program, walkers.items, &heaps);
	if (error) // whoever reads the snapshot will meet it again, and may have the files that we lack
		error_destroy(error);
	heaps_destroy(heaps);
	program_destroy(program);
	vector_free(&walkers);
	*ret = journal.was_bad_moment;
	return refusal;
}

struct error *retake_snapshot(struct live_request request, const struct settings *settings, struct journal *journal,
                              struct snapshot **snapshot)
{
	for (unsigned retakes = 0;; retakes++) {
		journal_phase(journal, "looking for a collection");
		bool is_bad_moment;
		TRY(look_for_collection(*snapshot, settings, &is_bad_moment));
		if (!is_bad_moment)
			return NULL;
		struct snapshot *later = take_again(request, retakes, journal);
		if (!later)
			break;
		snapshot_destroy(*snapshot);
		*snapshot = later;
	}
	journal_warn(journal,
	             "the snapshot caught a garbage collector at work, so part of its heap cannot be read; "
	             "take another");
	return NULL;
}
