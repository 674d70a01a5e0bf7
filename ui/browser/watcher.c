#include "ui/browser/watcher.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

/** A signal that comes just before a wait does not end it, so no wait is endless. */
enum { QUIET_MILLISECONDS = 100, UPDATE_MILLISECONDS = 100, IDLE_MILLISECONDS = 500 };

enum { BAR_CELLS = 20 };

static void show_progress(struct watcher *watcher)
{
	const struct progress *progress = watcher->progress;
	AUTO(canvas_free) struct canvas canvas = terminal_canvas(watcher->terminal);
	struct pen pen = pen_at(&canvas, canvas.height - 1);
	int percent = progress->percent;
	pen_put(&pen, STYLE_BOLD, progress->is_stopped ? "Stopping" : progress->task);
	pen_put(&pen, STYLE_BOLD, "...  ");
	if (percent != UNKNOWN_PERCENT && !progress->is_stopped) {
		pen_bar(&pen, STYLE_GREEN, percent, 100, BAR_CELLS);
		pen_put(&pen, STYLE_PLAIN, "  ");
	}
	pen_put(&pen, STYLE_PLAIN, progress->is_stopped ? "" : "Esc stops it");
	pen_pad(&pen, pen.end);
	terminal_paint(watcher->terminal, &canvas, true);
}

static void note_key(struct watcher *watcher, struct key key)
{
	bool is_escape = equal(key.name, "Esc"), is_end = equal(key.name, "^C") || equal(key.name, "Hangup");
	if (is_escape || is_end || (watcher->is_typing && (key.is_character || equal(key.name, "Backspace"))))
		watcher->progress->is_stopped = true;
	if (is_escape || is_end)
		watcher->waiting.count = 0;
	if (!is_escape || watcher->is_typing)
		vector_push(&watcher->waiting, key);
}

static bool is_woken(const struct watcher *watcher, int milliseconds)
{
	return poll(&(struct pollfd){.fd = watcher->wake_fd, .events = POLLIN}, 1, milliseconds) > 0;
}

static void *watch(void *argument)
{
	struct watcher *watcher = argument;
	for (int pause = QUIET_MILLISECONDS; !is_woken(watcher, pause);) {
		struct key key = {0};
		show_progress(watcher);
		if (terminal_read(watcher->terminal, UPDATE_MILLISECONDS, watcher->wake_fd, &key))
			note_key(watcher, key);
		pause = equal(key.name, "Hangup") ? -1 : 0;
	}
	return NULL;
}

void watcher_begin(struct watcher *watcher, bool is_typing)
{
	watcher->is_typing = is_typing;
	watcher->progress->is_stopped = false;
	progress_begin(watcher->progress, "Working");
	watcher->wake_fd = eventfd(0, EFD_CLOEXEC);
	watcher->is_running = watcher->wake_fd >= 0 && pthread_create(&watcher->thread, NULL, watch, watcher) == 0;
}

void watcher_end(struct watcher *watcher)
{
	if (watcher->is_running) {
		eventfd_write(watcher->wake_fd, 1);
		pthread_join(watcher->thread, NULL);
	}
	close_indirect(&watcher->wake_fd);
}

struct key watcher_next_key(struct watcher *watcher)
{
	struct key key;
	if (watcher->waiting.count) {
		key = watcher->waiting.items[0];
		memmove(watcher->waiting.items, watcher->waiting.items + 1, --watcher->waiting.count * sizeof key);
		return key;
	}
	while (!terminal_read(watcher->terminal, IDLE_MILLISECONDS, -1, &key)) {
	}
	return key;
}
