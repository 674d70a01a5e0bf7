// The interactive browser. docs/browser.md tells how it is used.
//
// A key runs an action (actions.h), which changes the state (state.h) and its pages. A page lists the rows of an
// outline (outline.h), which are computed from the views' tables (source.h) only when they are in sight. draw.h
// turns the state into spans of text, and terminal.h, which alone knows curses, shows them.
//
// A new key is a line in actions.c. A new tab is an entry in topics.c, which may name any view.
#pragma once

#include "ui/session.h"

/** Whether there is a terminal on both sides, and the options ask for nothing to be printed. */
bool browser_is_wanted(const struct options *options);

/** Runs until the user quits. On a terminal that it cannot draw on, it prints the summary. */
struct error *browser_run(const struct options *options, struct session *session);
