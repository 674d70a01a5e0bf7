// With glibc on AArch64, a thread pointer leads to the thread's vector of thread-local blocks, whose first block
// lies just above the pointer. Just below it is the C library's record of the thread, which has its id. All that is
// at the end of a stack or, for the first thread, at the start of a mapping.
#include "snapshot/thread_pointers.h"

enum {
	SEARCHED_BYTES = 64 << 10,
	RECORD_BYTES = 2400,
	CONTROL_BYTES = 16,
	VECTOR_ENTRY = 16,
	MOST_MODULES = 1 << 14
};
enum { UNSEEN = 1, AMBIGUOUS };

static void find_candidates(const struct snapshot *snapshot, struct range range, u64_vector *ret)
{
	struct reader reader = {.snapshot = snapshot};
	for (uint64_t at = align_up(range.start, CONTROL_BYTES), vector; at < range.end; at += CONTROL_BYTES)
		if (reader_word(&reader, at, &vector) && vector && !snapshot_word(snapshot, at + 8) &&
		    snapshot_word(snapshot, vector - VECTOR_ENTRY) - 1 < MOST_MODULES &&
		    snapshot_word(snapshot, vector + VECTOR_ENTRY) - (at + CONTROL_BYTES) < SMALLEST_PAGE)
			vector_push(ret, at);
}

// An id that two candidates have is left without a pointer.
static void note_ids(const struct snapshot *snapshot, uint64_t candidate, struct map *by_id)
{
	for (uint64_t at = candidate - RECORD_BYTES; at < candidate; at += 8) {
		uint32_t id = snapshot_word(snapshot, at);
		uint64_t earlier = map_get(by_id, id);
		if (earlier)
			map_put(by_id, id, earlier == UNSEEN || earlier == candidate ? candidate : AMBIGUOUS);
	}
}

void thread_pointers_recover(struct snapshot *snapshot)
{
	AUTO(map_free) struct map by_id = {0};
	vector_each(thread, &snapshot->threads)
		if (!thread->thread_pointer && thread->tid > 0 && snapshot->machine->tls_follows_pointer)
			map_put(&by_id, thread->tid, UNSEEN);
	if (!by_id.count)
		return;
	u64_vector candidates = {0};
	vector_each(extent, &snapshot->extents) {
		uint64_t front = min_u64(extent->start + SEARCHED_BYTES, extent->end);
		if (!extent->bytes)
			continue;
		find_candidates(snapshot, (struct range){extent->start, front}, &candidates);
		find_candidates(snapshot,
		                (struct range){max_u64(front, extent->end - min_u64(extent->end, SEARCHED_BYTES)),
		                               extent->end},
		                &candidates);
	}
	vector_each(candidate, &candidates)
		note_ids(snapshot, *candidate, &by_id);
	vector_each(thread, &snapshot->threads)
		if (map_get(&by_id, thread->tid) > AMBIGUOUS)
			thread->thread_pointer = map_get(&by_id, thread->tid);
	vector_free(&candidates);
}
