// All that goes to stderr: errors, warnings, timings and, on a terminal, the phase that is running.
#pragma once

#include "base/journal.h"

/** One line, after the program's name. What the target wrote in it cannot act on the terminal. */
void say(const char *format, ...) PRINTF(1, 2);

/** From now on, shows the journal's phases if stderr is a terminal. */
void messages_show_progress(struct journal *journal);
/** `prefix` tells which snapshot they are about. */
void messages_show_warnings(const struct journal *journal, const char *prefix);
void messages_show_timings(const struct journal *journal, const char *prefix);
