// The command line.
#pragma once

#include "snapshot/live.h"
#include "ui/formats.h"
#include "ui/gate.h"
#include "values/hints.h"

enum exit_status { EXIT_DONE, EXIT_COULD_NOT, EXIT_USAGE, EXIT_GATE, EXIT_COMMAND_FAILED };

struct options {
	bool wants_help, wants_version;

	// The target: one of these.
	int pid;
	const char *core;
	char **command;
	bool is_run, records;

	name_vector baselines; // oldest first
	const char *save;
	double interval;
	bool has_count;
	unsigned count;        // of snapshots; 0 for no limit
	double max_pause;      // in seconds; 0 for a full pause
	uint64_t awaited_size; // of --when-rss; else 0
	bool only_saves, skips_swapped;

	struct settings settings;
	struct hints hints;
	name_vector hint_files, plugins;

	struct report report;
	const struct format *format; // NULL if none was asked for
	const char *output;
	const char *query_file; // of --sql @FILE; else NULL
	struct text query_text; // what that holds
	bool is_query_wrong;    // the error is about --sql, and a list of the tables would help
	struct gate gate;

	int jobs;
	bool is_quiet, wants_timings;
};

/** An error is one of usage. *ret begins zeroed, and the caller frees it whatever the result. */
struct error *options_parse(int argc, char **argv, struct options *ret);
void options_free(struct options *options);

/** Whether they say what to print or to check, and so leave nothing to browse. */
bool options_choose_report(const struct options *options);

/** The baseline with which views compare: the last. NULL if no core is one. */
static inline const char *options_baseline(const struct options *options)
{
	return options->baselines.count ? *vector_last(&options->baselines) : NULL;
}

/** Whether the answer needs all of an earlier snapshot, and not just its digest. */
bool options_keep_baseline(const struct options *options);
/** Whether the answer may need a digest of each snapshot. */
bool options_want_history(const struct options *options);

static inline struct live_request options_live_request(const struct options *options)
{
	return (struct live_request){
		.pid = options->pid, .skips_swapped = options->skips_swapped, .max_pause = options->max_pause};
}

void options_write_help(FILE *out);
/** Lists what a query can use. */
void options_write_tables(const struct options *options, FILE *out);
