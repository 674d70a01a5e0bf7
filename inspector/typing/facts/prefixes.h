// A wrapper around malloc may keep each block's size before what it hands out.
#pragma once

#include "typing/facts/sample.h"

struct prefix {
	uint64_t length;      // 0 if there is none
	uint64_t size_offset; // where in it the size is
	bool counts_itself;
};

/** The prefix that many of the process's blocks have, by a sample of its pointers. */
struct prefix prefixes_survey(const struct graph *graph);

/** If the block has that prefix, narrows the sample to what follows it. */
bool sample_skip_prefix(struct sample *sample, struct prefix prefix);
