// Asking for memory before it is needed.
#pragma once

#include <stddef.h>
#include <stdint.h>

/** Always inlined, because gcc drops the calls of a function that only prefetches. */
#define PREFETCHER static inline __attribute__((always_inline)) void

enum { CACHE_LINE = 64 };

PREFETCHER prefetch_bytes(const void *start, size_t size)
{
	for (uintptr_t line = (uintptr_t)start & -CACHE_LINE; line < (uintptr_t)start + size; line += CACHE_LINE)
		__builtin_prefetch((const void *)line);
}

/** The same for many lines. The processor drops prefetches when it is busy, but must carry out reads. */
static inline void fetch_bytes(const void *start, size_t size)
{
	for (size_t at = 0; at < size; at += CACHE_LINE - ((uintptr_t)start + at) % CACHE_LINE)
		(void)((const volatile char *)start)[at];
}

/** For a pass upwards through a core, where the processor stops fetching at each page's end. Begin with *next 0. */
PREFETCHER prefetch_stream(uintptr_t *next, const void *position)
{
	enum { STRIDE = 1024, DISTANCE = 4096 };
	uintptr_t wanted = (uintptr_t)position + DISTANCE;
	if (wanted < *next && *next - wanted <= STRIDE)
		return;
	uintptr_t from = wanted - *next < STRIDE ? *next : wanted;
	for (unsigned i = 0; i < STRIDE; i += CACHE_LINE)
		__builtin_prefetch((const void *)(from + i));
	*next = from + STRIDE;
}
