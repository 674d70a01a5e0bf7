// Decides which pages of a stopped process go into its snapshot.
//
// Reading a page that was never touched would make the kernel allocate for the target, so only pages
// that hold the process's own data are copied: the private ones that are resident or swapped, and shared
// memory. What a file holds stays in the file, but for the page of ELF headers that identifies it.
#include "base/files.h"
#include "snapshot/live/capture.h"
#include "snapshot/live/pagemap.h"

#include <fcntl.h>
#include <inttypes.h>

enum {
	LONGEST_STORED_GAP = 32 << 10, // a longer one ends the segment, so that the image stays dense
	MAX_SHARED_FILES = 256,
};

struct planner {
	struct capture *capture;
	int pagemap;
	bool can_scan;
	page_run_vector runs;
	range_vector wanted;
};

static void find_pages(struct planner *planner, const struct mapping *mapping)
{
	planner->runs.count = 0;
	if (planner->can_scan && pagemap_scan(planner->pagemap, mapping->start, mapping->end, &planner->runs))
		return;
	planner->can_scan = false;
	planner->runs.count = 0;
	if (!(mapping->flags & MAPPING_READ))
		return; // often a vast reservation, and this way costs by the page
	if (!pagemap_read(planner->pagemap, mapping->start, mapping->end, &planner->runs)) {
		// A sandbox without pagemap: all that can be written may have been.
		planner->runs.count = 0;
		if (mapping->flags & MAPPING_WRITE)
			vector_push(&planner->runs,
			            (struct page_run){mapping->start, mapping->end, PAGE_RESIDENT | PAGE_PRIVATE});
	}
}

// Shared memory can hold data in pages that this process never mapped in. Its file knows which.
static int find_shared_data(struct planner *planner, const struct mapping *mapping)
{
	struct capture *capture = planner->capture;
	AUTO_FREE char *path = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, capture->reader,
	                                     mapping->start, mapping->end);
	int fd = capture->shared_files.count < MAX_SHARED_FILES ? file_open_regular(path) : -1;
	if (fd < 0)
		return -1;
	vector_push(&capture->shared_files, fd);
	uint64_t shift = mapping->start - mapping->file_offset, page = (uint64_t)getpagesize();
	off_t data, hole = (off_t)mapping->file_offset;
	while ((data = lseek(fd, hole, SEEK_DATA)) >= 0 && data + shift < mapping->end &&
	       (hole = lseek(fd, data, SEEK_HOLE)) > data)
		ranges_append(&planner->wanted, align_down(data + shift, page),
		              min_u64(align_up(hole + shift, page), mapping->end));
	return fd;
}

// Fills planner->wanted, and returns the file to read it from, or -1 for the process.
static int choose_pages(struct planner *planner, const struct mapping *mapping)
{
	bool is_shared = mapping->flags & MAPPING_SHARED;
	bool is_device = starts_with(mapping->path, "/dev/") && !mapping_is_shared_memory(mapping);
	planner->wanted.count = 0;
	if (!(mapping->flags & MAPPING_READ) || is_device || starts_with(mapping->path, "[vvar") ||
	    (is_shared && !mapping_is_shared_memory(mapping)))
		return -1;
	int fd = is_shared ? find_shared_data(planner, mapping) : -1;
	if (fd >= 0)
		return fd;
	if (equal(mapping->path, "[vdso]"))
		ranges_append(&planner->wanted, mapping->start, mapping->end);
	else if (mapping_is_file(mapping) && !is_shared && mapping->file_offset == 0)
		ranges_append(&planner->wanted, mapping->start, mapping->start + (uint64_t)getpagesize());
	vector_each(run, &planner->runs)
		if (is_shared || run->state & PAGE_PRIVATE)
			ranges_append(&planner->wanted, run->start, run->end);
	ranges_merge(&planner->wanted);
	return -1;
}

static void plan_segments(struct planner *planner, const struct mapping *mapping, int fd)
{
	struct capture *capture = planner->capture;
	// A gap that is stored reads as zeros, which is untrue of a file.
	bool gaps_are_zero = !mapping_is_file(mapping) || mapping->flags & MAPPING_SHARED;
	struct planned_segment segment = {mapping->start, mapping->end, 0, capture->data_size, mapping->flags};
	vector_each(range, &planner->wanted) {
		if (range->start - (segment.start + segment.stored) > (gaps_are_zero ? LONGEST_STORED_GAP : 0)) {
			vector_push(&capture->segments, segment)->end = range->start;
			segment.offset += segment.stored;
			segment.start = range->start;
		}
		segment.stored = range->end - segment.start;
		vector_push(&capture->copies,
		            (struct planned_copy){range->start, range->end,
		                                  segment.offset + (range->start - segment.start), fd,
		                                  mapping->file_offset + (range->start - mapping->start)});
	}
	vector_push(&capture->segments, segment);
	capture->data_size = segment.offset + segment.stored;
}

struct error *capture_plan_pages(struct capture *capture)
{
	if (!procfs_mappings(capture->reader, &capture->pool, &capture->mappings))
		return capture_target_gone(capture);
	AUTO_FREE char *path = string_format("/proc/%d/pagemap", capture->reader);
	AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	struct planner planner = {capture, pagemap, .can_scan = true};
	vector_each(mapping, &capture->mappings) {
		find_pages(&planner, mapping);
		vector_each(run, &planner.runs)
			ranges_append(run->state & PAGE_RESIDENT ? &capture->resident : &capture->swapped,
			              run->start, run->end);
		plan_segments(&planner, mapping, choose_pages(&planner, mapping));
	}
	vector_free(&planner.runs);
	vector_free(&planner.wanted);
	return NULL;
}
