#include "ui/session.h"

#include "base/files.h"
#include "snapshot/live.h"
#include "ui/messages.h"
#include "ui/run.h"

#include <errno.h>
#include <time.h>

static bool is_input(const struct options *options, const struct analysis *analysis, const char *path)
{
	const char *inputs[] = {equal(options->core, "-") ? "/dev/stdin" : options->core, options->baseline,
	                        options->settings.paths.executable, options->command ? options->command[0] : NULL};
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

static void sleep_until(double due)
{
	for (double left; (left = due - seconds_now()) > 0;)
		nanosleep(&(struct timespec){(time_t)left, (long)((left - (double)(time_t)left) * 1e9)}, NULL);
}

// A busy program can spend half its time collecting. If it cannot be stopped again, the answer so far stands.
static struct error *retake_at_better_moment(int pid, struct analysis **analysis)
{
	enum { MOST_RETAKES = 5 };
	const struct settings *settings = (*analysis)->settings;
	struct journal *journal = (*analysis)->journal;
	for (unsigned retakes = 0; pid && journal->was_bad_moment && retakes < MOST_RETAKES; retakes++) {
		journal_phase(journal, "waiting for a collection to end");
		sleep_until(seconds_now() + 0.02 * (1 << retakes));
		journal_phase(journal, NULL);
		struct journal fresh = {.on_phase = journal->on_phase, .listener = journal->listener};
		vector_each(timing, &journal->timings) // every pause counts
			vector_push(&fresh.timings, *timing);
		struct snapshot *snapshot;
		struct error *error = snapshot_take(pid, &fresh, &snapshot);
		if (error) {
			error_destroy(error);
			journal_free(&fresh);
			break;
		}
		analysis_destroy(*analysis);
		*analysis = NULL;
		journal_free(journal);
		*journal = fresh;
		TRY(analysis_open(snapshot, settings, journal, analysis));
	}
	return NULL;
}

static struct error *open_baseline(const struct options *options, struct session *session)
{
	struct snapshot *snapshot;
	TRY(options->baseline ? snapshot_open_core(options->baseline, &session->baseline_journal, &snapshot)
	                      : snapshot_take(options->pid, &session->baseline_journal, &snapshot));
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
	TRY(retake_at_better_moment(options->baseline ? 0 : options->pid, ret));
	journal_phase(&session->baseline_journal, options->interval ? "waiting for the second snapshot" : NULL);
	sleep_until(due);
	journal_phase(&session->baseline_journal, NULL);
	return NULL;
}

static struct error *open_target(const struct options *options, struct session *session, struct new_file *saved)
{
	struct snapshot *snapshot;
	TRY(options->pid       ? snapshot_take(options->pid, &session->journal, &snapshot)
	    : options->command ? run_command(options, &session->journal, &snapshot, &session->command_failed)
	                       : snapshot_open_core(options->core, &session->journal, &snapshot));
	if (options->only_saves) {
		struct error *error = save_unread(saved, snapshot, &session->journal);
		snapshot_destroy(snapshot);
		return error;
	}
	TRY(analysis_open(snapshot, &session->settings, &session->journal, &session->report.query.analysis));
	TRY(retake_at_better_moment(options->pid, &session->report.query.analysis));
	TRY(session_check_output(options, session, options->save));
	snapshot = session->report.query.analysis->snapshot;
	return options->save ? save(saved, snapshot, &session->journal) : NULL;
}

// A saved snapshot is the better thing to ask again: it will not have changed.
static const char *command_to_ask_again(const struct options *options, struct pool *pool)
{
	const struct search_paths *paths = &options->settings.paths;
	const char *core = options->save ? options->save : options->core;
	AUTO_TEXT text = {0};
	text_add(&text, "heapinspect");
	if (core)
		text_format(&text, " %s", shell_quote(pool, core));
	else if (options->pid)
		text_format(&text, " -p %d", options->pid);
	if (paths->executable)
		text_format(&text, " %s", shell_quote(pool, paths->executable));
	if (paths->sysroot)
		text_format(&text, " --sysroot %s", shell_quote(pool, paths->sysroot));
	vector_each(directory, &paths->debug_dirs)
		text_format(&text, " --debug-dir %s", shell_quote(pool, *directory));
	vector_each(file, &options->hint_files)
		text_format(&text, " --hints %s", shell_quote(pool, *file));
	vector_each(hint, &options->hints.list) // those of the files have not been read yet
		text_format(&text, " --hint %s", shell_quote(pool, hint->text));
	vector_each(file, &options->plugins)
		text_format(&text, " --walker %s", shell_quote(pool, *file));
	vector_each(pattern, &options->settings.ignored_roots)
		text_format(&text, " --ignore-root %s", shell_quote(pool, *pattern));
	text_add(&text, options->report.query.hides_values ? " --no-values" : "");
	return pool_intern(pool, text.items);
}

static const char *command_baseline(const struct options *options, struct pool *pool)
{
	if (options->baseline)
		return pool_format(pool, " --baseline %s", shell_quote(pool, options->baseline));
	return options->interval && !options->save ? pool_format(pool, " --interval %g", options->interval) : "";
}

static const char *command_tail(const struct options *options, struct pool *pool)
{
	AUTO_TEXT text = {0};
	const char *run = options->records ? " --record --run --" : " --run --";
	for (char **word = options->save ? NULL : options->command; word && *word; word++)
		text_format(&text, "%s %s", word == options->command ? run : "", shell_quote(pool, *word));
	return pool_intern(pool, text_string(&text));
}

struct error *session_open(struct options *options, struct session *ret)
{
	ret->settings = options->settings;
	TRY(walker_list_load(&ret->walkers, &options->plugins));
	ret->settings.walkers = ret->walkers.walkers.items;
	ret->report = options->report;
	ret->report.query.command = command_to_ask_again(options, &ret->pool);
	ret->report.query.command_baseline = command_baseline(options, &ret->pool);
	ret->report.query.command_tail = command_tail(options, &ret->pool);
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
	TRY(options->baseline || options->interval ? open_baseline(options, ret) : NULL);
	TRY(open_target(options, ret, &saved));
	journal_phase(&ret->journal, NULL);
	return session_check_output(options, ret, options->output);
}

void session_free(struct session *session)
{
	analysis_destroy(session->report.query.analysis);
	analysis_destroy(session->report.query.baseline);
	walker_list_free(&session->walkers);
	journal_free(&session->journal);
	journal_free(&session->baseline_journal);
	pool_free(&session->pool);
}
