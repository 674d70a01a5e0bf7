// --interval: snapshots of a live process, one after another, of which only the last is kept whole.
#pragma once

#include "ui/session.h"

/**
 * Takes `count` snapshots, or with 0 as many as it can, the first at `due` on the clock of seconds_now(). Each
 * replaces the session's analysis, and joins its history if it has one. Once there is a snapshot, the end of the
 * process ends the series with only a warning, and with --count so does Ctrl-C, silently.
 */
struct error *series_take(const struct options *options, unsigned count, double due, struct session *session);
