#include "ui/session.h"

#include "base/files.h"
#include "ui/ask_again.h"
#include "ui/messages.h"
#include "ui/retake.h"
#include "ui/run.h"
#include "ui/series.h"
#include "ui/take.h"
#include "ui/wait.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>

static bool is_input(const struct options *options, const struct analysis *analysis, const char *path)
{
	const char *inputs[] = {equal(options->core, "-") ? "/dev/stdin" : options->core, options->query_file,
	                        options->settings.paths.executable, options->command ? options->command[0] : NULL};
	for (size_t i = 0; i < LENGTH(inputs); i++)
		if (inputs[i] && file_is_same(path, inputs[i]))
			return true;
	const name_vector *lists[] = {&options->baselines, &options->hint_files, &options->plugins};
	for (size_t i = 0; i < LENGTH(lists); i++)
		vector_each(file, lists[i])
			if (file_is_same(path, *file))
				return true;
	for (size_t i = 0; analysis && i < analysis->program->modules.count; i++) {
		const struct module *module = &analysis->program->modules.items[i];
		if ((module->file.path && file_is_same(path, module->file.path)) ||
		    (module->debug_file.path && file_is_same(path, module->debug_file.path)))
			return true;
	}
	return false;
}

struct error *session_check_output(const struct options *options, const struct session *session, const char *path)
{
	if (path && is_input(options, session->report.query.analysis, path))
		return error_new("%s is an input, and would be overwritten; name another file", path);
	if (path && options->save && path != options->save &&
	    (equal(path, options->save) || file_is_same(path, options->save)))
		return error_new("%s is where --save puts the snapshot; name another file for the report", path);
	return NULL;
}

static struct error *save(struct new_file *file, const struct snapshot *snapshot, struct journal *journal)
{
	journal_phase(journal, "saving the snapshot");
	if (!file_write_sparse(file->fd, snapshot->image, snapshot->image_size))
		return error_new("cannot write to %s: %s; free some space, or name another file", file->path,
		                 strerror(errno));
	return new_file_commit(file);
}

static struct error *save_unread(struct new_file *file, const struct snapshot *snapshot, struct journal *journal)
{
	vector_each(mapping, &snapshot->mappings)
		if (mapping_is_file(mapping) && mapping->flags & MAPPING_EXECUTE &&
		    file_is_same(file->path, mapping->path))
			return error_new("%s is one of the target's binaries; name another file to write to",
			                 file->path);
	return save(file, snapshot, journal);
}

// A core of the kernel's has no time in it.
static double time_of(const struct snapshot *snapshot, const char *path, struct journal *journal)
{
	struct stat status;
	if (snapshot->time)
		return (double)snapshot->time;
	if (!path || stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return NAN;
	journal_warn(
		journal,
		"%s does not record when it was taken, so rates go by the time of the file; copy cores with cp -p",
		path);
	return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

static struct error *remember(struct session *session, struct analysis *analysis, const char *path)
{
	if (!session->report.query.history)
		return NULL;
	return history_add(&session->history, analysis, time_of(analysis->snapshot, path, analysis->journal));
}

static struct error *open_earlier_core(const char *path, struct session *session, struct journal *journal,
                                       struct analysis **ret)
{
	struct snapshot *snapshot;
	session->baseline_settings = session->settings;
	TRY(snapshot_open_core(path, journal, &snapshot));
	struct error *error = analysis_open(snapshot, &session->baseline_settings, journal, ret);
	if (error && session->baseline_settings.paths.executable) { // it may be of an earlier build
		error_destroy(error);
		session->baseline_settings.paths.executable = NULL;
		TRY(snapshot_open_core(path, journal, &snapshot));
		error = analysis_open(snapshot, &session->baseline_settings, journal, ret);
	}
	return error ?: remember(session, *ret, path);
}

// Only its digest and its warnings stay.
static struct error *digest_earlier_core(const char *path, struct session *session)
{
	AUTO(journal_free) struct journal journal = {.on_phase = session->journal.on_phase};
	struct analysis *analysis = NULL;
	struct error *error = open_earlier_core(path, session, &journal, &analysis);
	analysis_destroy(analysis);
	journal_phase(&journal, NULL);
	vector_each(warning, &journal.warnings)
		journal_warn(&session->baseline_journal, "%s", *warning);
	return error;
}

static struct error *open_baselines(const struct options *options, struct session *session)
{
	vector_each(path, &options->baselines) {
		if (path == vector_last(&options->baselines) && options_keep_baseline(options))
			TRY(open_earlier_core(*path, session, &session->baseline_journal,
			                      &session->report.query.baseline));
		else if (session->report.query.history)
			TRY(digest_earlier_core(*path, session));
	}
	return NULL;
}

static struct error *watch_target(const struct options *options, struct session *session)
{
	unsigned count = options->has_count ? options->count : 2;
	double start = seconds_now();
	if (!options_keep_baseline(options))
		return series_take(options, count, start, session);
	struct snapshot *snapshot;
	struct analysis **baseline = &session->report.query.baseline;
	TRY(take_snapshot(options_live_request(options), &session->baseline_journal, &snapshot));
	double due = seconds_now() + options->interval;
	TRY(analysis_open(snapshot, &session->settings, &session->baseline_journal, baseline));
	TRY(retake_analysis(options_live_request(options), baseline));
	TRY(session->report.query.history ? history_add(&session->history, *baseline, start) : NULL);
	return series_take(options, count ? count - 1 : 0, due, session);
}

static struct error *open_target(const struct options *options, struct session *session, struct new_file *saved)
{
	struct snapshot *snapshot;
	TRY(options->pid       ? take_snapshot(options_live_request(options), &session->journal, &snapshot)
	    : options->command ? run_command(options, &session->journal, &snapshot, &session->command_failed)
	                       : snapshot_open_core(options->core, &session->journal, &snapshot));
	if (options->only_saves) {
		struct error *error = options->pid
		                              ? retake_snapshot(options_live_request(options), &session->settings,
		                                                &session->journal, &snapshot)
		                              : NULL;
		error = error ?: save_unread(saved, snapshot, &session->journal);
		snapshot_destroy(snapshot);
		return error;
	}
	TRY(analysis_open(snapshot, &session->settings, &session->journal, &session->report.query.analysis));
	TRY(options->pid ? retake_analysis(options_live_request(options), &session->report.query.analysis) : NULL);
	return remember(session, session->report.query.analysis, options->core);
}

static void warn_unless_folder(struct journal *journal, const char *option, const char *path)
{
	struct stat status;
	if (path && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode)))
		journal_warn(journal, "%s %s is no folder, so nothing is found there; check its name", option,
		             path);
}

struct error *session_open(struct options *options, bool is_for_browser, struct session *ret)
{
	ret->settings = options->settings;
	ret->debuginfod = debuginfod_from_environment();
	ret->settings.paths.remote = &ret->debuginfod.files;
	TRY(walker_list_load(&ret->walkers, &options->plugins));
	ret->settings.walkers = ret->walkers.walkers.items;
	ret->report = options->report;
	ret->report.query.command = command_to_ask_again(options, &ret->pool);
	if (options_want_history(options) || (is_for_browser && options_keep_baseline(options)))
		ret->report.query.history = &ret->history;
	if (ret->report.query.history || options->has_count)
		ret->settings.paths.store = &ret->modules;
	if (!options->is_quiet) {
		messages_show_progress(&ret->journal);
		messages_show_progress(&ret->baseline_journal);
	}
	vector_each(file, &options->hint_files)
		TRY(hints_read(&options->hints, *file));

	// What can be refused is refused before the target is paused.
	TRY(session_check_output(options, ret, options->output));
	TRY(session_check_output(options, ret, options->save));
	AUTO(new_file_abandon) struct new_file saved = {.fd = -1};
	TRY(options->save ? new_file_open(&saved, options->save, 0600) : NULL);
	TRY(options->awaited_size ? wait_for_size(options->pid, options->awaited_size, &ret->journal) : NULL);
	journal_phase(&ret->journal, NULL);
	if (options->pid && !options->is_quiet) {
		warn_of_swap(options_live_request(options));
		warn_of_long_pause(options_live_request(options));
	}
	TRY(open_baselines(options, ret));
	TRY(options->interval ? watch_target(options, ret) : open_target(options, ret, &saved));
	if (options->save && !options->only_saves) {
		TRY(session_check_output(options, ret, options->save));
		TRY(save(&saved, ret->report.query.analysis->snapshot, &ret->journal));
	}
	journal_phase(&ret->journal, NULL);
	warn_unless_folder(&ret->journal, "--sysroot", ret->settings.paths.sysroot);
	vector_each(folder, &ret->settings.paths.debug_dirs)
		warn_unless_folder(&ret->journal, "--debug-dir", *folder);
	return session_check_output(options, ret, options->output);
}

void session_free(struct session *session)
{
	analysis_destroy(session->report.query.analysis);
	analysis_destroy(session->report.query.baseline);
	history_free(&session->history);
	module_store_free(&session->modules);
	debuginfod_free(&session->debuginfod);
	walker_list_free(&session->walkers);
	journal_free(&session->journal);
	journal_free(&session->baseline_journal);
	pool_free(&session->pool);
}
