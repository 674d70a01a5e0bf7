// --record.
#pragma once

#include "base/error.h"

/** Puts the recorder first in our own LD_PRELOAD, for the command that we are about to start. */
struct error *record_prepare(void);
