#include "ui/browser/browser.h"

#include "ui/browser/actions.h"
#include "ui/browser/draw.h"
#include "ui/browser/watcher.h"

#include <time.h>

bool browser_is_wanted(const struct options *options)
{
	return !options_choose_report(options) && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static struct short_text describe_time(time_t taken)
{
	struct short_text result = {.text = ""};
	struct tm then, now;
	if (taken && localtime_r(&taken, &then) && localtime_r(&(time_t){time(NULL)}, &now)) {
		bool is_today = then.tm_year == now.tm_year && then.tm_yday == now.tm_yday;
		strftime(result.text, sizeof result.text, is_today ? "%H:%M" : "%F %H:%M", &then);
	}
	return result;
}

static void answer_key(struct browser *browser, struct watcher *watcher, struct key key)
{
	AUTO(canvas_free) struct canvas canvas = terminal_canvas(watcher->terminal);
	browser->screen_height = canvas.height;
	watcher_begin(watcher, browser->prompt.on_change && !equal(key.name, "Enter"));
	actions_press(browser, key);
	if (browser->progress.is_stopped && !browser->prompt.label)
		browser_say(browser, "Stopped.");
	if (!browser->is_done)
		draw_browser(browser, &canvas);
	watcher_end(watcher);
	pool_free(&browser->source.scratch);

	if (browser->wants_suspension)
		terminal_suspend(watcher->terminal);
	if (browser->wants_redraw)
		terminal_forget(watcher->terminal);
	browser->wants_suspension = browser->wants_redraw = false;
	if (!browser->is_done)
		terminal_paint(watcher->terminal, &canvas, false);
}

struct error *browser_run(const struct options *options, struct session *session)
{
	AUTO(browser_free) struct browser browser = {.options = options, .session = session};
	browser.taken_at = describe_time(session->report.query.analysis->snapshot->time);
	TRY(source_open(&session->report.query, &browser.progress, &browser.source));
	struct terminal *terminal = terminal_open();
	if (!terminal)
		return report_write(&session->report, &text_output, NULL);
	session->journal.on_phase = session->baseline_journal.on_phase = NULL; // they would write over the screen

	struct watcher watcher = {.terminal = terminal, .progress = &browser.progress};
	browser.screen_height = terminal_canvas(terminal).height;
	browser_show_topic(&browser, TOPIC_SUMMARY);
	answer_key(&browser, &watcher, (struct key){.name = "Resize"});
	while (!browser.is_done)
		answer_key(&browser, &watcher, watcher_next_key(&watcher));
	vector_free(&watcher.waiting);
	terminal_close(terminal);
	return NULL;
}
