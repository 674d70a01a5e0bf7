#include "snapshot/live/pagemap.h"

#include "base/numbers.h"

#include <sys/ioctl.h>

// The kernel's PAGEMAP_SCAN interface, which older headers lack.
struct scan_region {
	uint64_t start, end, categories;
};

struct scan_request {
	uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
	uint64_t inverted, required, any_of, wanted;
};

#define SCAN_IOCTL _IOWR('f', 16, struct scan_request)
enum { SCAN_FILE = 1 << 2, SCAN_PRESENT = 1 << 3, SCAN_SWAPPED = 1 << 4, SCAN_ZERO_PAGE = 1 << 5 };
enum {
	ENTRY_EXCLUSIVE_BIT = 56,
	ENTRY_GUARD_BIT = 58,
	ENTRY_FILE_BIT = 61,
	ENTRY_SWAPPED_BIT = 62,
	ENTRY_PRESENT_BIT = 63
};
enum { ENTRIES_AT_ONCE = 4096 };

static void add_run(page_run_vector *runs, uint64_t start, uint64_t end, bool is_present, bool is_file)
{
	unsigned state = (is_present ? PAGE_RESIDENT : PAGE_SWAPPED) | (is_file ? 0 : PAGE_PRIVATE);
	if (runs->count && vector_last(runs)->end == start && vector_last(runs)->state == state)
		vector_last(runs)->end = end;
	else
		vector_push(runs, (struct page_run){.start = start, .end = end, .state = state});
}

bool pagemap_scan(int fd, uint64_t start, uint64_t end, page_run_vector *ret)
{
	struct scan_region regions[256];
	while (start < end) {
		struct scan_request request = {
			.size = sizeof request,
			.start = start,
			.end = end,
			.regions = (uintptr_t)regions,
			.region_count = LENGTH(regions),
			.any_of = SCAN_PRESENT | SCAN_SWAPPED,
			.wanted = SCAN_FILE | SCAN_PRESENT | SCAN_SWAPPED | SCAN_ZERO_PAGE,
		};
		int count = ioctl(fd, SCAN_IOCTL, &request);
		if (count < 0 || request.walk_end <= start)
			return false;
		for (const struct scan_region *region = regions; region < regions + count; region++) {
			// Guard regions pass for swapped here, and only a page's entry tells them apart.
			if (region->categories & SCAN_SWAPPED && !pagemap_read(fd, region->start, region->end, ret))
				return false;
			if (region->categories & SCAN_PRESENT && !(region->categories & SCAN_ZERO_PAGE))
				add_run(ret, region->start, region->end, true, region->categories & SCAN_FILE);
		}
		start = max_u64(request.walk_end, count ? regions[count - 1].end : 0);
	}
	return true;
}

/** Returns how many entries it has read, from that of the page at `start` on. */
static size_t read_entries(int fd, uint64_t start, uint64_t end, uint64_t ret[ENTRIES_AT_ONCE])
{
	uint64_t page = (uint64_t)getpagesize();
	size_t wanted = min_u64(ENTRIES_AT_ONCE, (end - start) / page);
	ssize_t got = pread(fd, ret, wanted * sizeof *ret, (off_t)(start / page * sizeof *ret));
	return got < 0 ? 0 : (size_t)got / sizeof *ret;
}

bool pagemap_read(int fd, uint64_t start, uint64_t end, page_run_vector *ret)
{
	uint64_t page = (uint64_t)getpagesize(), entries[ENTRIES_AT_ONCE];
	for (size_t count; start < end && (count = read_entries(fd, start, end, entries));)
		for (size_t i = 0; i < count; i++, start += page)
			if (entries[i] >> ENTRY_SWAPPED_BIT && !(entries[i] >> ENTRY_GUARD_BIT & 1))
				add_run(ret, start, start + page, entries[i] >> ENTRY_PRESENT_BIT,
				        entries[i] >> ENTRY_FILE_BIT & 1);
	return start >= end;
}

bool pagemap_is_exclusive(int fd, uint64_t start, uint64_t end)
{
	uint64_t page = (uint64_t)getpagesize(), entries[ENTRIES_AT_ONCE];
	for (size_t count; start < end && (count = read_entries(fd, start, end, entries)); start += count * page)
		for (size_t i = 0; i < count; i++)
			if (!(entries[i] >> ENTRY_PRESENT_BIT & entries[i] >> ENTRY_EXCLUSIVE_BIT & 1))
				return false;
	return start >= end;
}
