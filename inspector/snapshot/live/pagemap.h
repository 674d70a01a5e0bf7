// Which pages of a process are in memory, asked without touching any.
#pragma once

#include "base/ranges.h"

enum page_state {
	PAGE_RESIDENT = 1,
	PAGE_SWAPPED = 2,
	PAGE_PRIVATE = 4, // its contents are the process's own, not a file's
};

struct page_run {
	uint64_t start, end;
	unsigned state;
};

typedef VECTOR(struct page_run) page_run_vector;

/** Whether every page of the range is resident, and no other process shares it. */
bool pagemap_is_exclusive(int fd, uint64_t start, uint64_t end);

/** Each appends the runs of [start, end) that are resident or swapped. `fd` is /proc/PID/pagemap. */
bool pagemap_scan(int fd, uint64_t start, uint64_t end, page_run_vector *ret); // needs Linux 6.7
bool pagemap_read(int fd, uint64_t start, uint64_t end, page_run_vector *ret); // slow where little is touched
