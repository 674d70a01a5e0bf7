// --run.
#pragma once

#include "ui/options.h"

/** Runs the command to its end, and takes its snapshot then. *has_failed tells whether it failed or crashed. */
struct error *run_command(const struct options *options, struct journal *journal, struct snapshot **ret,
                          bool *has_failed);
