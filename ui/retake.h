// Stopping a live process again if its snapshot caught a collector at work. If it cannot be stopped again, the
// snapshot at hand stands.
#pragma once

#include "analysis/analysis.h"
#include "snapshot/live.h"

/** May replace *analysis, which is open but not complete, and with it the contents of its journal. */
struct error *retake_analysis(struct live_request request, struct analysis **analysis);

/** The same for a snapshot that is only saved. It looks at no more than it must, since the target may be waiting.
 */
struct error *retake_snapshot(struct live_request request, const struct settings *settings, struct journal *journal,
                              struct snapshot **snapshot);

/** `due` is a time of seconds_now(). */
void sleep_until(double due);
