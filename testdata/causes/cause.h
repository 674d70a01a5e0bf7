/* How a program of this folder measures its cause and says what a finding must name. */
#pragma once

#include "truth.h"

static inline size_t heap_used(void)
{
	struct mallinfo2 counters = mallinfo2();
	return counters.uordblks + counters.hblkhd;
}

static inline size_t resident(void)
{
	char text[128] = "";
	int file = open("/proc/self/statm", O_RDONLY);
	if (read(file, text, sizeof text - 1) <= 0)
		abort();
	close(file);
	return strtoul(strchr(text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static inline void truth_cause(const char *pattern, size_t bytes)
{
	truth_say("cause\t%s\t%zu\t30\n", pattern, bytes);
}
