// From the options back to a command line.
#pragma once

#include "ui/options.h"

/** All that names the snapshots and shapes their analysis. Call it before the files of hints are read. */
struct command command_to_ask_again(const struct options *options, struct pool *pool);
