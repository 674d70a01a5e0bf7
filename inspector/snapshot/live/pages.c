// Decides which pages of a process go into its snapshot.
//
// Reading a page that the target has not mapped in would make the kernel do so, and raise its RSS. So we read from
// it only pages that are resident or swapped, and of those only its own: whatever their protection, they may hold
// pointers. Shared memory and writable shared files are read through their files, which also know the pages that
// this process has no entry for. What other files hold stays there, but for the ELF headers that identify a module.
#include "base/files.h"
#include "snapshot/live/capture.h"
#include "snapshot/live/pagemap.h"

enum {
	// A short gap is stored as zeros, which keeps the segments few, for as long as that adds little to the
	// image.
	LONGEST_STORED_GAP = 32 << 10,
	BYTES_FOR_EACH_IN_GAPS = 4,
	GAPS_OF_ANY_IMAGE = 4 << 20,

	SHARED_FILE_BUDGET = 128 << 20, // of all together: a database may map more than the machine has memory
	LARGEST_PROBED_RESERVATION = 64 << 20,
	MAPPINGS_OF_A_MODULE = 8,
};

struct planner {
	struct capture *capture;
	int pagemap;
	bool can_scan;
	bool knows_written;
	range_vector written; // see procfs_written_mappings()
	uint64_t gap_bytes, shared_file_bytes;

	// Of the mapping at hand.
	page_run_vector runs;
	range_vector wanted;
	struct range from_file; // the part that is read from its file
};

// Without PAGEMAP_SCAN the question costs by the page, and inaccessible reservations can be vast.
static bool is_empty_reservation(struct planner *planner, const struct mapping *mapping)
{
	if (mapping->flags & MAPPING_READ || mapping->end - mapping->start <= LARGEST_PROBED_RESERVATION)
		return false;
	if (!planner->knows_written)
		procfs_written_mappings(planner->capture->reader, &planner->written);
	planner->knows_written = true;
	return !ranges_find(&planner->written, mapping->start);
}

static void find_pages(struct planner *planner, const struct mapping *mapping)
{
	planner->runs.count = 0;
	if (planner->can_scan && pagemap_scan(planner->pagemap, mapping->start, mapping->end, &planner->runs))
		return;
	planner->can_scan = false;
	planner->runs.count = 0;
	if (is_empty_reservation(planner, mapping) ||
	    pagemap_read(planner->pagemap, mapping->start, mapping->end, &planner->runs))
		return;
	// A sandbox without pagemap: all that can be written may have been.
	planner->runs.count = 0;
	if (mapping->flags & MAPPING_WRITE)
		vector_push(&planner->runs, (struct page_run){.start = mapping->start,
		                                              .end = mapping->end,
		                                              .state = PAGE_RESIDENT | PAGE_PRIVATE});
}

static void leave_unread(struct planner *planner, uint64_t start, uint64_t end, enum unread_cause cause)
{
	vector_push(&planner->capture->unread, (struct unread){.start = start, .end = end, .cause = cause});
}

/** Wants the runs that have all bits of the state. */
static void want_runs(struct planner *planner, unsigned state)
{
	vector_each(run, &planner->runs) {
		if ((run->state & state) != state)
			continue;
		if (run->state & PAGE_SWAPPED && planner->capture->skips_swapped)
			leave_unread(planner, run->start, run->end, UNREAD_SWAPPED);
		else
			ranges_append(&planner->wanted, run->start, run->end);
	}
}

/** Wants all of the mapping that is no hole in its file. False if that cannot be opened. */
static bool want_file_data(struct planner *planner, const struct mapping *mapping)
{
	AUTO_CLOSE int fd = procfs_open_mapped_file(planner->capture->reader, mapping);
	if (fd < 0)
		return false;
	uint64_t shift = mapping->start - mapping->file_offset, page = (uint64_t)getpagesize();
	off_t data, hole = (off_t)mapping->file_offset;
	while ((data = lseek(fd, hole, SEEK_DATA)) >= 0 && data + shift < mapping->end &&
	       (hole = lseek(fd, data, SEEK_HOLE)) > data)
		ranges_append(&planner->wanted, align_down(data + shift, page),
		              min_u64(align_up(hole + shift, page), mapping->end));
	planner->from_file = (struct range){.start = mapping->start, .end = mapping->end};
	return true;
}

static void choose_from_shared_file(struct planner *planner, const struct mapping *mapping)
{
	bool is_complete = want_file_data(planner, mapping);
	if (!is_complete)
		want_runs(planner, PAGE_RESIDENT);
	ranges_merge(&planner->wanted);
	uint64_t bytes = ranges_overlap(&planner->wanted, mapping->start, mapping->end);
	is_complete |= bytes == mapping->end - mapping->start;
	if (is_complete && planner->shared_file_bytes + bytes <= SHARED_FILE_BUDGET) {
		planner->shared_file_bytes += bytes;
		return;
	}
	planner->wanted.count = 0;
	leave_unread(planner, mapping->start, mapping->end, UNREAD_SHARED_FILE);
}

static bool begins_module(const struct capture *capture, const struct mapping *first)
{
	const struct mapping *last = vector_last(&capture->mappings);
	for (const struct mapping *next = first; next <= last && next - first < MAPPINGS_OF_A_MODULE; next++)
		if (next->path == first->path && next->flags & MAPPING_EXECUTE)
			return true;
	return false;
}

static void want_header(struct planner *planner, const struct mapping *mapping)
{
	struct range header = {.start = mapping->start, .end = mapping->start + (uint64_t)getpagesize()};
	bool is_mapped_in = planner->runs.count && planner->runs.items[0].start == header.start;
	if (!is_mapped_in && !begins_module(planner->capture, mapping))
		return;
	vector_push(&planner->wanted, header);
	if (!is_mapped_in)
		planner->from_file = header;
}

static void choose_pages(struct planner *planner, const struct mapping *mapping)
{
	bool is_memory = mapping_is_shared_memory(mapping);
	planner->wanted.count = 0;
	planner->from_file = (struct range){0};
	if ((starts_with(mapping->path, "/dev/") && !is_memory) || starts_with(mapping->path, "[vvar"))
		return; // reading a device's memory can have effects
	if (equal(mapping->path, "[vdso]")) {
		ranges_append(&planner->wanted, mapping->start, mapping->end);
	} else if (!(mapping->flags & MAPPING_SHARED)) {
		if (mapping_is_file(mapping) && !mapping->file_offset)
			want_header(planner, mapping);
		want_runs(planner, PAGE_PRIVATE);
	} else if (is_memory) {
		if (!want_file_data(planner, mapping))
			want_runs(planner, 0);
	} else if (mapping->flags & MAPPING_WRITE && mapping_is_file(mapping)) {
		choose_from_shared_file(planner, mapping);
	} else if (mapping->flags & MAPPING_WRITE) {
		want_runs(planner, PAGE_RESIDENT); // a ring that the kernel shares, such as io_uring's
	}
	ranges_merge(&planner->wanted);
}

// A gap that is stored reads as zeros, which is untrue of a private file.
static bool stores_gap(struct planner *planner, const struct mapping *mapping, uint64_t gap, uint64_t image_size)
{
	bool is_zero = !mapping_is_file(mapping) || mapping->flags & MAPPING_SHARED;
	if (gap && (!is_zero || gap > LONGEST_STORED_GAP ||
	            planner->gap_bytes + gap > GAPS_OF_ANY_IMAGE + image_size / BYTES_FOR_EACH_IN_GAPS))
		return false;
	planner->gap_bytes += gap;
	return true;
}

static void plan_copy(struct planner *planner, const struct mapping *mapping, const struct planned_segment *segment,
                      struct range range)
{
	while (range.start < range.end) {
		bool is_from_file = range_holds(planner->from_file, range.start);
		uint64_t end = is_from_file ? min_u64(range.end, planner->from_file.end) : range.end;
		vector_push(&planner->capture->copies,
		            (struct planned_copy){.start = range.start,
		                                  .end = end,
		                                  .offset = segment->offset + (range.start - segment->start),
		                                  .mapping = mapping,
		                                  .is_from_file = is_from_file});
		range.start = end;
	}
}

static void plan_segments(struct planner *planner, const struct mapping *mapping)
{
	struct capture *capture = planner->capture;
	struct planned_segment segment = {.start = mapping->start,
	                                  .end = mapping->end,
	                                  .offset = capture->data_size,
	                                  .flags = mapping->flags};
	vector_each(range, &planner->wanted) {
		uint64_t gap = range->start - (segment.start + segment.stored);
		if (!stores_gap(planner, mapping, gap, segment.offset + segment.stored)) {
			vector_push(&capture->segments, segment)->end = range->start;
			segment.offset += segment.stored;
			segment.start = range->start;
		}
		segment.stored = range->end - segment.start;
		plan_copy(planner, mapping, &segment, *range);
	}
	vector_push(&capture->segments, segment);
	capture->data_size = segment.offset + segment.stored;
}

struct error *capture_read_mappings(struct capture *capture)
{
	capture->mappings.count = 0;
	return procfs_mappings(capture->reader, &capture->pool, &capture->mappings) ? NULL
	                                                                            : capture_target_gone(capture);
}

void capture_plan_pages(struct capture *capture)
{
	capture->resident.count = capture->swapped.count = capture->unread.count = 0;
	capture->segments.count = capture->copies.count = capture->data_size = 0;
	AUTO_CLOSE int pagemap = procfs_open(capture->reader, "pagemap");
	struct planner planner = {.capture = capture, .pagemap = pagemap, .can_scan = true};
	vector_each(mapping, &capture->mappings) {
		find_pages(&planner, mapping);
		vector_each(run, &planner.runs)
			ranges_append(run->state & PAGE_RESIDENT ? &capture->resident : &capture->swapped,
			              run->start, run->end);
		choose_pages(&planner, mapping);
		plan_segments(&planner, mapping);
	}
	vector_free(&planner.written);
	vector_free(&planner.runs);
	vector_free(&planner.wanted);
}
