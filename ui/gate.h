// --fail-on.
#pragma once

#include "ui/options.h"

/** Says on stderr which conditions hold, and sets *ret if any does. */
struct error *gate_check(const struct gate *gate, const struct query *query, bool *ret);
