// What every unit test needs: cmocka, and random numbers that are the same on every run.
#pragma once

#include "base/map.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return hash_number(++*seed) % limit;
}
