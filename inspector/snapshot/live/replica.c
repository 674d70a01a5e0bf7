// The process maps and unmaps memory while it is copied. So pages take their places in the image in the order in
// which they turn up, and the core's segments, which may lie anywhere in its file, are made last.
#include "snapshot/live/replica.h"

enum {
	COMPARED_AT_ONCE = 256 << 10, // it stays in the cache between the read and the comparison
	RECORDS_OF_A_MAPPING = 64 << 10,
	HEAT_OF_A_CHANGE = 2,
	POINTERS_FOR_ONE_DEGREE = 4,
};

void replica_free(struct replica *replica)
{
	vector_free(&replica->runs);
	vector_free(&replica->history);
}

/** Takes from the front of *rest a stretch that is all stored, and then has its offset, or all new. */
static struct planned_copy take_stretch(const struct replica *replica, struct planned_copy *rest, bool *is_stored)
{
	size_t index = ranges_index(&replica->runs, rest->start);
	const struct stored_run *run = index < replica->runs.count ? &replica->runs.items[index] : NULL;
	struct planned_copy stretch = *rest;
	*is_stored = run && run->start <= rest->start;
	if (run)
		stretch.end = min_u64(rest->end, *is_stored ? run->end : run->start);
	stretch.offset = *is_stored ? run->offset + (rest->start - run->start) : 0;
	rest->start = stretch.end;
	return stretch;
}

static void find_stored(const struct replica *replica, uint64_t largest_piece, planned_copy_vector *ret)
{
	vector_each(copy, &replica->capture->copies) {
		for (struct planned_copy rest = *copy; rest.start < rest.end;) {
			bool is_stored;
			struct planned_copy stretch = take_stretch(replica, &rest, &is_stored);
			if (is_stored)
				copies_append_pieces(ret, stretch, largest_piece);
		}
	}
}

// A merge from the back. There may be a million runs, and the target may be waiting.
static void add_runs(struct replica *replica, const planned_copy_vector *copies)
{
	size_t unmoved = replica->runs.count;
	replica->runs.count += copies->count;
	struct stored_run *runs = vector_reserve(&replica->runs, replica->runs.count);
	for (size_t left = copies->count; left; left--) {
		const struct planned_copy *copy = &copies->items[left - 1];
		for (; unmoved && runs[unmoved - 1].start > copy->start; unmoved--)
			runs[unmoved - 1 + left] = runs[unmoved - 1];
		runs[unmoved + left - 1] = (struct stored_run){.start = copy->start,
		                                               .end = copy->end,
		                                               .offset = copy->offset,
		                                               .is_from_file = copy->is_from_file};
	}
}

void replica_drop_unplanned(struct replica *replica)
{
	planned_copy_vector kept = {0};
	find_stored(replica, UINT64_MAX, &kept);
	replica->runs.count = 0;
	add_runs(replica, &kept);
	vector_free(&kept);
}

// Variables lie in a module's private pages, and an arena's header at the start of its mapping.
static void begin_history(struct replica *replica, const struct planned_copy *copy, uint8_t heat)
{
	for (uint64_t at = copy->start; at < copy->end; at += SMALLEST_PAGE) {
		bool holds_records =
			mapping_is_file(copy->mapping) || at - copy->mapping->start < RECORDS_OF_A_MAPPING;
		vector_push(&replica->history, (struct page_history){.heat = heat, .holds_records = holds_records});
	}
}

struct error *replica_add(struct replica *replica, const planned_copy_vector *copies, uint8_t heat,
                          planned_copy_vector *ret)
{
	vector_each(copy, copies) {
		for (struct planned_copy rest = *copy; rest.start < rest.end;) {
			bool is_stored;
			struct planned_copy stretch = take_stretch(replica, &rest, &is_stored);
			if (is_stored)
				continue;
			stretch.offset = replica->history.count * SMALLEST_PAGE;
			begin_history(replica, vector_push(ret, stretch), heat);
		}
	}
	add_runs(replica, ret);
	return image_reserve(replica->image, replica->history.count * SMALLEST_PAGE);
}

struct error *replica_keep_spare(struct replica *replica, size_t bytes)
{
	size_t used = replica->history.count * SMALLEST_PAGE;
	TRY(image_reserve(replica->image, used + bytes));
	memset(image_data(replica->image) + used, 0, bytes);
	vector_reserve(&replica->history, (used + bytes) / SMALLEST_PAGE);
	return NULL;
}

static unsigned find_changed_pointers(const struct replica *replica, const uint8_t *before, const uint8_t *after,
                                      u64_vector *targets)
{
	struct range stored = {.start = replica->runs.items[0].start, .end = vector_last(&replica->runs)->end};
	// The machine is not known before the stop, but only a 32-bit process has nothing above 4 GiB.
	unsigned word = stored.end >> 32 ? 8 : 4, count = 0;
	for (size_t at = 0; at < SMALLEST_PAGE; at += word) {
		uint64_t value = load_number(after + at, word);
		if (value == load_number(before + at, word) || !range_holds(stored, value))
			continue;
		count++;
		if (targets)
			vector_push(targets, value);
	}
	return count;
}

void replica_update_page(struct replica *replica, size_t page, const uint8_t *bytes, u64_vector *targets)
{
	uint8_t *stored = image_data(replica->image) + page * SMALLEST_PAGE,
		*heat = &replica->history.items[page].heat;
	if (memcmp(stored, bytes, SMALLEST_PAGE) == 0) {
		*heat -= (*heat + 2) / 4; // it cools down to 1
		return;
	}
	unsigned pointers = find_changed_pointers(replica, stored, bytes, targets);
	*heat = min_u64(*heat + HEAT_OF_A_CHANGE + pointers / POINTERS_FOR_ONE_DEGREE, UINT8_MAX);
	memcpy(stored, bytes, SMALLEST_PAGE);
}

struct error *replica_refresh(struct replica *replica)
{
	planned_copy_vector pieces = {0};
	find_stored(replica, COMPARED_AT_ONCE, &pieces);
	bool is_whole = true;
#pragma omp parallel reduction(&& : is_whole)
	{
		AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, COMPARED_AT_ONCE);
#pragma omp for schedule(dynamic, 8)
		for (size_t i = 0; i < pieces.count; i++) {
			const struct planned_copy *piece = &pieces.items[i];
			is_whole = is_whole && copier_read(replica->copier, piece, bytes);
			for (uint64_t at = 0; is_whole && at < piece->end - piece->start; at += SMALLEST_PAGE)
				replica_update_page(replica, (piece->offset + at) / SMALLEST_PAGE, bytes + at,
				                    NULL);
		}
	}
	vector_free(&pieces);
	return is_whole ? NULL : capture_target_gone(replica->capture);
}

static void lay_out_mapping(const struct replica *replica, const struct mapping *mapping)
{
	struct capture *capture = replica->capture;
	struct planned_segment segment = {.start = mapping->start, .end = mapping->end, .flags = mapping->flags};
	for (struct planned_copy rest = {.start = mapping->start, .end = mapping->end}; rest.start < rest.end;) {
		bool is_stored;
		struct planned_copy stretch = take_stretch(replica, &rest, &is_stored);
		if (!is_stored)
			continue;
		if (stretch.start != segment.start + segment.stored ||
		    stretch.offset != segment.offset + segment.stored) {
			if (stretch.start > segment.start)
				vector_push(&capture->segments, segment)->end = stretch.start;
			segment.start = stretch.start;
			segment.offset = stretch.offset;
		}
		segment.stored = stretch.end - segment.start;
	}
	vector_push(&capture->segments, segment);
}

void replica_lay_out(const struct replica *replica)
{
	struct capture *capture = replica->capture;
	capture->segments.count = 0;
	vector_each(mapping, &capture->mappings)
		lay_out_mapping(replica, mapping);
	capture->data_size = replica->history.count * SMALLEST_PAGE;
}
