#include "ui/browser/browser.h"
#include "ui/gate.h"
#include "ui/messages.h"
#include "ui/session.h"

#include <locale.h>
#include <malloc.h>
#include <omp.h>

/** More threads than this gain little, and libgomp exits if it cannot start one. */
enum { DEFAULT_JOBS = 8 };

/** Large arrays come and go between the stages, and should not linger in our own heap. */
enum { OWN_MMAP_THRESHOLD = 4 << 20 };

/** The many smaller ones reuse its pages, as fresh ones are slow. */
enum { OWN_TRIM_THRESHOLD = 6 << 20, OWN_TOP_PAD = 512 << 10 };

static struct error *inspect(struct options *options, struct session *session, bool *gate_held)
{
	TRY(session_open(options, browser_is_wanted(options), session));
	if (options->only_saves)
		return NULL;
	if (browser_is_wanted(options))
		return browser_run(options, session);
	TRY(report_write(&session->report, options->format ? options->format : &text_output, options->output));
	return gate_check(&options->gate, &session->report.query, gate_held);
}

static enum exit_status answer(struct options *options)
{
	AUTO(session_free) struct session session = {0};
	bool gate_held = false;
	struct error *error = inspect(options, &session, &gate_held);
	journal_phase(&session.baseline_journal, NULL);
	journal_phase(&session.journal, NULL);
	if (!options->is_quiet) {
		messages_show_warnings(&session.baseline_journal, "baseline: ");
		messages_show_warnings(&session.journal, "");
	}
	if (options->wants_timings) {
		messages_show_timings(&session.baseline_journal, "baseline: ");
		messages_show_timings(&session.journal, "");
	}
	if (!error)
		return session.command_failed ? EXIT_COMMAND_FAILED : gate_held ? EXIT_GATE : EXIT_DONE;
	say("%s", error_message(error));
	error_destroy(error);
	return EXIT_COULD_NOT;
}

static void exit_for_lack_of_memory(void)
{
	fputs("heapinspect: out of memory; analyse a saved snapshot (--save) on a larger machine\n", stderr);
	exit(EXIT_COULD_NOT);
}

int main(int argc, char **argv)
{
	set_out_of_memory_handler(exit_for_lack_of_memory);
	setlocale(LC_CTYPE, "");
	mallopt(M_MMAP_THRESHOLD, OWN_MMAP_THRESHOLD);
	mallopt(M_TRIM_THRESHOLD, OWN_TRIM_THRESHOLD);
	mallopt(M_TOP_PAD, OWN_TOP_PAD);
	AUTO(options_free) struct options options = {0};
	struct error *error = options_parse(argc, argv, &options);
	if (error) {
		say("%s%s", error_message(error), options.is_query_wrong ? "" : "; see heapinspect --help");
		if (options.is_query_wrong)
			options_write_tables(&options, stderr);
		error_destroy(error);
		return EXIT_USAGE;
	}
	if (options.wants_help)
		options_write_help(stdout);
	else if (options.wants_version)
		puts("heapinspect " HEAPINSPECT_VERSION);
	if (options.wants_help || options.wants_version)
		return fflush(stdout) == 0 ? EXIT_DONE : EXIT_COULD_NOT;
	omp_set_num_threads(options.jobs ? options.jobs : (int)min_u64(omp_get_max_threads(), DEFAULT_JOBS));
	return answer(&options);
}
