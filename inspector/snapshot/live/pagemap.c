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
enum { ENTRY_FILE_BIT = 61, ENTRY_SWAPPED_BIT = 62, ENTRY_PRESENT_BIT = 63 };

static void add_run(page_run_vector *runs, uint64_t start, uint64_t end, bool is_present, bool is_file)
{
	unsigned state = (is_present ? PAGE_RESIDENT : PAGE_SWAPPED) | (is_file ? 0 : PAGE_PRIVATE);
	if (runs->count && vector_last(runs)->end == start && vector_last(runs)->state == state)
		vector_last(runs)->end = end;
	else
		vector_push(runs, (struct page_run){start, end, state});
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
		for (const struct scan_region *region = regions; region < regions + count; region++)
			if (!(region->categories & SCAN_ZERO_PAGE))
				add_run(ret, region->start, region->end, region->categories & SCAN_PRESENT,
				        region->categories & SCAN_FILE);
		start = max_u64(request.walk_end, count ? regions[count - 1].end : 0);
	}
	return true;
}

bool pagemap_read(int fd, uint64_t start, uint64_t end, page_run_vector *ret)
{
	uint64_t page = (uint64_t)getpagesize(), entries[4096];
	while (start < end) {
		size_t wanted = min_u64(LENGTH(entries), (end - start) / page);
		ssize_t got = pread(fd, entries, wanted * sizeof *entries, (off_t)(start / page * sizeof *entries));
		if (got < (ssize_t)sizeof *entries)
			return false;
		for (size_t i = 0; i < (size_t)got / sizeof *entries; i++, start += page)
			if (entries[i] >> ENTRY_SWAPPED_BIT)
				add_run(ret, start, start + page, entries[i] >> ENTRY_PRESENT_BIT,
				        entries[i] >> ENTRY_FILE_BIT & 1);
	}
	return true;
}
