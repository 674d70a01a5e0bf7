// The interactive browser. docs/browser.md tells how it is used and how its parts fit together.
#pragma once

#include "ui/session.h"

/** Whether there is a terminal on both sides, and the options ask for nothing to be printed. */
bool browser_is_wanted(const struct options *options);

/** Runs until the user quits. On a terminal that it cannot draw on, it prints the summary. */
struct error *browser_run(const struct options *options, struct session *session);
