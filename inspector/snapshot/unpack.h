// Cores that cannot be mapped as they are: compressed ones, and those that come down a pipe.
#pragma once

#include "base/error.h"
#include "base/journal.h"

/** If *fd is such a core, unpacks it into a sparse scratch file, closes *fd and puts that file in its place. */
struct error *unpack_if_needed(const char *name, int *fd, struct journal *journal);
