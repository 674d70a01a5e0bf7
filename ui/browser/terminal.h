// The terminal. Only this part of the browser knows curses.
#pragma once

#include "ui/browser/canvas.h"

/** A character as it was typed, or a name such as "Up", "Space", "^U", "F3" or "Resize". */
struct key {
	char name[12];
	bool is_character; // "Space" is one too
};

struct terminal;

/** NULL if there is no description of it to draw with. Until it is closed, no end of the program leaves it raw. */
struct terminal *terminal_open(void);
void terminal_close(struct terminal *terminal);

/** An empty canvas of its present size. */
struct canvas terminal_canvas(const struct terminal *terminal);
/** Shows the canvas instead of what is there, or on top of it. */
void terminal_paint(struct terminal *terminal, const struct canvas *canvas, bool keeps_screen);
/** The next painting assumes nothing about what is on the screen. */
void terminal_forget(struct terminal *terminal);
/** Stops the job, as ^Z does. The next painting takes the terminal again. */
void terminal_suspend(struct terminal *terminal);

/**
 * False if no key came within the milliseconds, or `wake_fd` (or -1) became readable. A terminal that has hung up
 * gives "Hangup" for ever.
 */
bool terminal_read(struct terminal *terminal, int milliseconds, int wake_fd, struct key *ret);
