// The few figures that describe a whole snapshot.
#pragma once

#include "ownership/ownership.h"

/** Mappings that no heap claims are left out of the heap's figures. */
struct totals {
	uint64_t resident;
	uint64_t objects, heap_bytes, typed_bytes;
	uint64_t by_state[STATE_UNKNOWN + 1]; // bytes
	uint64_t mapped_bytes;                // those mappings
	uint64_t free_resident, trimmable;
};

/** All objects but garbage, leaks and unclaimed mappings included: the measure of growth. */
static inline uint64_t totals_live_bytes(const struct totals *totals)
{
	return totals->heap_bytes - totals->by_state[STATE_GARBAGE] + totals->mapped_bytes;
}
