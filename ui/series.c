#include "ui/series.h"

#include "ui/retake.h"
#include "ui/take.h"
#include "ui/wait.h"

#include <signal.h>

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
	is_interrupted = true;
}

// The earlier snapshot goes only once there is a later one, so that there is always one to report on.
static struct error *replace_analysis(const struct options *options, struct session *session,
                                      struct snapshot *snapshot, struct journal *journal)
{
	struct analysis **analysis = &session->report.query.analysis;
	analysis_destroy(*analysis);
	*analysis = NULL;
	journal_free(&session->journal);
	session->journal = *journal;
	TRY(analysis_open(snapshot, &session->settings, &session->journal, analysis));
	return retake_analysis(options_live_request(options), analysis);
}

static struct error *take_all(const struct options *options, unsigned count, double due, struct session *session)
{
	const struct query *query = &session->report.query;
	for (unsigned taken = 0; !count || taken < count; taken++) {
		size_t in_all = taken + (query->baseline != NULL);
		journal_phase(&session->journal, !in_all ? NULL
		                                 : options->has_count
		                                         ? "waiting for the next snapshot; Ctrl-C gives the report"
		                                         : "waiting for the second snapshot");
		bool is_alive = !in_all || wait_until(options->pid, due, &is_interrupted);
		journal_phase(&session->journal, NULL);
		if (is_interrupted && in_all && !taken)
			return error_new("interrupted before the second snapshot; give a shorter --interval");
		if (is_interrupted && taken)
			break;
		struct journal journal = {.on_phase = session->journal.on_phase,
		                          .listener = session->journal.listener};
		struct snapshot *snapshot;
		double now = seconds_now();
		struct error *error = take_snapshot(options_live_request(options), &journal, &snapshot);
		if (error) {
			journal_phase(&journal, NULL);
			journal_free(&journal);
			if (!taken)
				return error;
			journal_warn(&session->journal, "the series ends after %zu snapshot%s: %s", in_all,
			             plural(in_all), is_alive ? error_message(error) : "the process has ended");
			error_destroy(error);
			break;
		}
		due = now + options->interval;
		TRY(replace_analysis(options, session, snapshot, &journal));
		TRY(query->history ? history_add(&session->history, query->analysis, now) : NULL);
	}
	return NULL;
}

// A second Ctrl-C ends the program as usual.
struct error *series_take(const struct options *options, unsigned count, double due, struct session *session)
{
	struct sigaction noting = {.sa_handler = note_interrupt, .sa_flags = SA_RESETHAND | SA_RESTART}, before;
	sigaction(SIGINT, options->has_count ? &noting : NULL, &before);
	struct error *error = take_all(options, count, due, session);
	sigaction(SIGINT, &before, NULL);
	return error;
}
