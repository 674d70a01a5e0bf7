#include "ui/session.h"

#include "base/files.h"
#include "ui/ask_again.h"
#include "ui/messages.h"
#include "ui/retake.h"
#include "ui/run.h"
#include "ui/take.h"
#include "ui/wait.h"

#include <errno.h>
#include <sys/stat.h>

static bool is_input(const struct options *options, const struct analysis *analysis, const char *path)
{
	const char *inputs[] = {equal(options->core, "-") ? "/dev/stdin" : options->core, options->baseline,
	                        options->query_file, options->settings.paths.executable,
	                        options->command ? options->command[0] : NULL};
	for (size_t i = 0; i < LENGTH(inputs); i++)
		if (inputs[i] && file_is_same(path, inputs[i]))
			return true;
	vector_each(file, &options->hint_files)
		if (file_is_same(path, *file))
			return true;
	vector_each(file, &options->plugins)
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

static struct error *open_baseline(const struct options *options, struct session *session)
{
	struct snapshot *snapshot;
	TRY(options->baseline
	            ? snapshot_open_core(options->baseline, &session->baseline_journal, &snapshot)
	            : take_snapshot(options_live_request(options), &session->baseline_journal, &snapshot));
	double due = seconds_now() + options->interval;
	session->baseline_settings = session->settings;
	struct analysis **ret = &session->report.query.baseline;
	struct error *error = analysis_open(snapshot, &session->baseline_settings, &session->baseline_journal, ret);
	if (error && options->baseline &&
	    session->baseline_settings.paths.executable) { // it may be of an earlier build
		error_destroy(error);
		session->baseline_settings.paths.executable = NULL;
		TRY(snapshot_open_core(options->baseline, &session->baseline_journal, &snapshot));
		error = analysis_open(snapshot, &session->baseline_settings, &session->baseline_journal, ret);
	}
	TRY(error);
	TRY(options->baseline ? NULL : retake_analysis(options_live_request(options), ret));
	journal_phase(&session->baseline_journal, options->interval ? "waiting for the second snapshot" : NULL);
	sleep_until(due);
	journal_phase(&session->baseline_journal, NULL);
	return NULL;
}

static struct error *open_target(const struct options *options, struct session *session, struct new_file *saved)
{
	struct snapshot *snapshot;
	TRY(options->pid       ? take_snapshot(options_live_request(options), &session->journal, &snapshot)
	    : options->command ? run_command(options, &session->journal, &snapshot, &session->command_failed)
	                       : snapshot_open_core(options->core, &session->journal, &snapshot));
	if (options->only_saves) {
		if (options->pid)
			retake_snapshot(options_live_request(options), &session->settings, &session->journal,
			                &snapshot);
		struct error *error = save_unread(saved, snapshot, &session->journal);
		snapshot_destroy(snapshot);
		return error;
	}
	TRY(analysis_open(snapshot, &session->settings, &session->journal, &session->report.query.analysis));
	TRY(options->pid ? retake_analysis(options_live_request(options), &session->report.query.analysis) : NULL);
	TRY(session_check_output(options, session, options->save));
	snapshot = session->report.query.analysis->snapshot;
	return options->save ? save(saved, snapshot, &session->journal) : NULL;
}

static void warn_unless_folder(struct journal *journal, const char *option, const char *path)
{
	struct stat status;
	if (path && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode)))
		journal_warn(journal, "%s %s is no folder, so nothing is found there; check its name", option,
		             path);
}

struct error *session_open(struct options *options, struct session *ret)
{
	ret->settings = options->settings;
	ret->debuginfod = debuginfod_from_environment();
	ret->settings.paths.remote = &ret->debuginfod.files;
	TRY(walker_list_load(&ret->walkers, &options->plugins));
	ret->settings.walkers = ret->walkers.walkers.items;
	ret->report = options->report;
	ret->report.query.command = command_to_ask_again(options, &ret->pool);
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
	if (options->pid && !options->is_quiet)
		warn_of_swap(options_live_request(options));
	TRY(options->baseline || options->interval ? open_baseline(options, ret) : NULL);
	TRY(open_target(options, ret, &saved));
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
	debuginfod_free(&session->debuginfod);
	walker_list_free(&session->walkers);
	journal_free(&session->journal);
	journal_free(&session->baseline_journal);
	pool_free(&session->pool);
}
