// --fail-on.
#pragma once

#include "views/query.h"

/** What --fail-on and --suppress ask for. */
struct gate {
	bool on_leaks, on_problems, on_growth;
	uint64_t allowed_leaks, allowed_growth;
	name_vector suppressed;
};

static inline bool gate_is_set(const struct gate *gate)
{
	return gate->on_leaks || gate->on_problems || gate->on_growth;
}

/** Says on stderr which conditions hold, and sets *ret if any does. */
struct error *gate_check(const struct gate *gate, const struct query *query, bool *ret);
