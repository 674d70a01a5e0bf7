#include "snapshot/unread.h"

#include "base/text.h"

#include <inttypes.h>

// The core's segments have zeros there.
static void cut_out_of_extents(struct snapshot *snapshot, const range_vector *holes)
{
	__auto_type whole = snapshot->extents;
	memset(&snapshot->extents, 0, sizeof snapshot->extents);
	vector_each(extent, &whole) {
		struct range rest = {.start = extent->start, .end = extent->end};
		for (struct range part; ranges_next_gap(holes, &rest, &part);) {
			const uint8_t *bytes = extent->bytes ? extent->bytes + (part.start - extent->start) : NULL;
			vector_push(&snapshot->extents,
			            (struct extent){.start = part.start, .end = part.end, .bytes = bytes});
		}
	}
	vector_free(&whole);
}

static void report_cause(const struct snapshot *snapshot, enum unread_cause cause, struct journal *journal)
{
	uint64_t bytes = 0, first = 0;
	vector_each(unread, &snapshot->unread) {
		if (unread->cause != cause)
			continue;
		first = bytes ? first : unread->start;
		bytes += unread->end - unread->start;
	}
	const struct mapping *mapping = ranges_find(&snapshot->mappings, first);
	if (!bytes || !mapping)
		return;
	if (cause == UNREAD_SWAPPED)
		journal_blind_spot(journal, BLIND_SPOT_MEMORY,
		                   "%s in swap was left there, so objects may be missing and leaks cannot be told; "
		                   "leave out --skip-swapped to read it",
		                   human_size(bytes).text);
	else if (cause == UNREAD_SHARED_FILE)
		journal_blind_spot(
			journal, BLIND_SPOT_MEMORY,
			"%s of writable shared files, first %s, is too large to copy or cannot be opened. It "
			"may hold pointers, so leaks cannot be told; see `(unknown)` in --view roots",
			human_size(bytes).text, mapping->path);
	else
		journal_blind_spot(journal, BLIND_SPOT_MEMORY,
		                   "the kernel refused to read %s from 0x%" PRIx64 " on, so objects may be missing "
		                   "and leaks cannot be told; have the process dump a core, and name that",
		                   human_size(bytes).text, first);
}

static void report_approximation(const struct approximation *approximation, struct journal *journal)
{
	journal->is_approximate = approximation->is_approximate;
	if (approximation->is_approximate)
		journal_blind_spot(
			journal, BLIND_SPOT_MEMORY,
			"the snapshot is approximate: %u%% of the pages (%s) were changing while they were "
			"copied, and %s of those were read during the pause. So nothing is called leaked or "
			"corrupt, and what no root reaches is `unknown`; leave out --max-pause to tell",
			approximation_changing_percent(approximation),
			human_size(approximation->changing_pages * SMALLEST_PAGE).text,
			approximation->missed_pages
				? human_size((approximation->changing_pages - approximation->missed_pages) *
		                             SMALLEST_PAGE)
					  .text
				: "all");
}

void unread_apply(struct snapshot *snapshot, struct journal *journal)
{
	report_approximation(&snapshot->approximation, journal);
	range_vector holes = {0};
	vector_each(unread, &snapshot->unread) {
		ranges_append(&holes, unread->start, unread->end);
		if (unread->cause != UNREAD_SHARED_FILE) // no heap lies there
			ranges_append(&snapshot->lost, unread->start, unread->end);
	}
	ranges_merge(&snapshot->lost);
	if (holes.count)
		cut_out_of_extents(snapshot, &holes);
	vector_free(&holes);
	for (enum unread_cause cause = UNREAD_SWAPPED; cause <= UNREAD_REFUSED; cause++)
		report_cause(snapshot, cause, journal);

	vector_each(thread, &snapshot->threads)
		if (!registers_has(&thread->registers, 0))
			journal_blind_spot(
				journal, BLIND_SPOT_MEMORY,
				"thread %d is in uninterruptible sleep and did not stop, so its registers are "
				"unknown and leaks cannot be told; try again when it has woken",
				thread->tid);
}
