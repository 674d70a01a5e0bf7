// What a series of sizes is doing: whether it keeps growing, has filled up, or goes up and down.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum series_shape {
	SERIES_STEADY,   // it grows in nearly every step, to the end
	SERIES_UNEVEN,   // it grows to the end, but in jumps or with setbacks
	SERIES_LEVELLED, // it grew and then stopped, as a cache that has filled up
	SERIES_SAWTOOTH, // it loses what it has gained, and gains again
	SERIES_SHRINKING,
	SERIES_FLAT,
};

struct series_verdict {
	enum series_shape shape;
	unsigned rises; // the steps in which it grew
	uint64_t least, most;
	double bytes_per_second; // the slope of the best straight line; NAN unless the times are known and differ
};

/** `count` is at least 1. A time that is not known is NAN. */
struct series_verdict series_judge(const uint64_t *bytes, const double *seconds, size_t count);

const char *series_shape_name(enum series_shape shape);

static inline bool series_keeps_growing(enum series_shape shape)
{
	return shape == SERIES_STEADY || shape == SERIES_UNEVEN;
}
