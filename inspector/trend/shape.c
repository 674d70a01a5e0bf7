// Changes are judged against the series' own range, so that the verdict does not depend on its scale. A series with
// a deep fall is a sawtooth, unless its troughs rise too: then it is a leak with a sawtooth on top. Any other that
// has grown is judged by its last steps, which tell a leak from a cache.
#include "trend/shape.h"

#include "base/numbers.h"

#include <math.h>

static const double FLAT_RANGE = 0.002;  // of its size: less is noise, unless it rises in nearly every step
static const double DEEP_FALL = 0.25;    // of its range, from an earlier peak
static const double RISING_FLOOR = 0.35; // of its range, from the lowest of the first third to that of the last
static const double STOPPED_PACE = 0.1;  // of its earlier growth in a step
static const double STEADY_RISES = 0.75; // of the steps

/** With fewer points a floor that seems to rise may be the luck of when they were taken. */
enum { FEWEST_FOR_FLOORS = 12 };

// By least squares.
static double slope_of(const uint64_t *bytes, const double *seconds, size_t count)
{
	double mean = 0, covariance = 0, variance = 0;
	for (size_t i = 0; i < count; i++) {
		mean += (seconds[i] - seconds[0]) / (double)count;
		if (i && seconds[i] < seconds[i - 1])
			return NAN;
	}
	for (size_t i = 0; i < count; i++) {
		double time = seconds[i] - seconds[0] - mean;
		covariance += time * ((double)bytes[i] - (double)bytes[0]);
		variance += time * time;
	}
	return variance > 0 ? covariance / variance : NAN;
}

static double least_of(const uint64_t *bytes, size_t count)
{
	uint64_t least = UINT64_MAX;
	for (size_t i = 0; i < count; i++)
		least = min_u64(least, bytes[i]);
	return (double)least;
}

/** The deepest fall from an earlier peak, and the highest rise from an earlier trough. */
struct swings {
	double fall, rise;
};

static struct swings swings_of(const uint64_t *bytes, size_t count)
{
	struct swings swings = {0};
	uint64_t peak = bytes[0], trough = bytes[0];
	for (size_t i = 1; i < count; i++) {
		peak = max_u64(peak, bytes[i]);
		trough = min_u64(trough, bytes[i]);
		swings.fall = fmax(swings.fall, (double)(peak - bytes[i]));
		swings.rise = fmax(swings.rise, (double)(bytes[i] - trough));
	}
	return swings;
}

static bool has_stopped(const uint64_t *bytes, size_t steps)
{
	size_t late = steps < 4 ? 1 : max_u64(2, steps / 4), early = steps - late;
	double turn = (double)bytes[early];
	return early && ((double)bytes[steps] - turn) / (double)late <
	                        STOPPED_PACE * (turn - (double)bytes[0]) / (double)early;
}

static enum series_shape shape_of(const uint64_t *bytes, size_t count, const struct series_verdict *verdict)
{
	size_t steps = count - 1, third = count / 3;
	double range = (double)(verdict->most - verdict->least);
	bool mostly_rises = verdict->rises && verdict->rises >= STEADY_RISES * (double)steps;
	if (range <= FLAT_RANGE * (double)verdict->most && !mostly_rises)
		return SERIES_FLAT;
	struct swings swings = swings_of(bytes, count);
	if (swings.rise < DEEP_FALL * range)
		return SERIES_SHRINKING;
	if (swings.fall < DEEP_FALL * range)
		return has_stopped(bytes, steps) ? SERIES_LEVELLED : mostly_rises ? SERIES_STEADY : SERIES_UNEVEN;
	bool floor_rises = count >= FEWEST_FOR_FLOORS &&
	                   least_of(bytes + count - third, third) - least_of(bytes, third) >= RISING_FLOOR * range;
	return floor_rises ? SERIES_UNEVEN : SERIES_SAWTOOTH;
}

struct series_verdict series_judge(const uint64_t *bytes, const double *seconds, size_t count)
{
	struct series_verdict verdict = {.least = UINT64_MAX, .bytes_per_second = slope_of(bytes, seconds, count)};
	for (size_t i = 0; i < count; i++) {
		verdict.least = min_u64(verdict.least, bytes[i]);
		verdict.most = max_u64(verdict.most, bytes[i]);
		verdict.rises += i && bytes[i] > bytes[i - 1];
	}
	verdict.shape = shape_of(bytes, count, &verdict);
	return verdict;
}

const char *series_shape_name(enum series_shape shape)
{
	static const char *const names[] = {
		[SERIES_STEADY] = "steady",     [SERIES_UNEVEN] = "uneven",       [SERIES_LEVELLED] = "levelled",
		[SERIES_SAWTOOTH] = "sawtooth", [SERIES_SHRINKING] = "shrinking", [SERIES_FLAT] = "flat",
	};
	return names[shape];
}
