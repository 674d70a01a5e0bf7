// The kernel tells which pages a process has written only after a write to its clear_refs, which would slow it down
// and mislead whoever else uses that. So we predict them, in two ways:
//   - A page that has changed will change again, and matters more if many of its pointers do: a table's buckets.
//   - A pointer that has changed leads to a page that has: that of a new object. Following such pointers finds what
//     has been appended to a queue or a list, although its pages had been still until then.
// A round reads the hot pages, then those that changed pointers lead to, and then those that have cooled down.
#include "snapshot/live/revisit.h"

enum { COOLED_DOWN = 1, HEAT_LEVELS = UINT8_MAX + 1 };

void revisit_free(struct revisit *revisit)
{
	vector_free(&revisit->first);
	vector_free(&revisit->ranked);
	vector_free(&revisit->followed);
	vector_free(&revisit->targets);
	free(revisit->bytes);
}

// A page of shared memory that another process wrote would be mapped into the target by our reading it there.
static const struct stored_run *readable_run(const struct replica *replica, uint64_t address)
{
	const struct stored_run *run = ranges_find(&replica->runs, address);
	return run && !run->is_from_file ? run : NULL;
}

static unsigned rank_of(const struct replica *replica, const struct stored_run *run, uint64_t address)
{
	const struct page_history *page = &replica->history.items[stored_page(run, address)];
	return run->is_from_file ? 0 : page->heat && page->holds_records ? UINT8_MAX : page->heat;
}

void revisit_prepare(struct revisit *revisit)
{
	const struct replica *replica = revisit->replica;
	size_t places[HEAT_LEVELS] = {0}, total = 0;
	vector_each(run, &replica->runs)
		for (uint64_t at = run->start; at < run->end; at += SMALLEST_PAGE)
			places[rank_of(replica, run, at)]++;
	for (unsigned rank = UINT8_MAX; rank; rank--) {
		size_t count = places[rank];
		places[rank] = total;
		total += count;
	}
	revisit->hot_count = places[COOLED_DOWN];
	vector_reserve(&revisit->ranked, total);
	revisit->ranked.count = total;
	vector_each(run, &replica->runs)
		for (uint64_t at = run->start; at < run->end; at += SMALLEST_PAGE)
			if (rank_of(replica, run, at))
				revisit->ranked.items[places[rank_of(replica, run, at)]++] = at;
	revisit->first.count = revisit->followed.count = 0;
	revisit->round++;
	revisit->bytes = revisit->bytes ?: NEW_ARRAY(uint8_t, (size_t)MOST_SCATTERED_PAGES * SMALLEST_PAGE);
}

void revisit_put_first(struct revisit *revisit, struct range range)
{
	for (uint64_t at = range.start; at < range.end; at += SMALLEST_PAGE)
		vector_push(&revisit->first, at);
}

/** How far a round has come in each list. */
struct progress {
	size_t first, ranked, followed;
};

static bool next_address(const struct revisit *revisit, struct progress *done, uint64_t *ret)
{
	if (done->first < revisit->first.count)
		*ret = revisit->first.items[done->first++];
	else if (done->ranked >= revisit->hot_count && done->followed < revisit->followed.count)
		*ret = revisit->followed.items[done->followed++];
	else if (done->ranked < revisit->ranked.count)
		*ret = revisit->ranked.items[done->ranked++];
	else
		return false;
	return true;
}

struct batch {
	uint64_t addresses[MOST_SCATTERED_PAGES];
	size_t pages[MOST_SCATTERED_PAGES];
	size_t count;
};

static void fill_batch(const struct revisit *revisit, struct progress *done, struct batch *ret)
{
	struct replica *replica = revisit->replica;
	ret->count = 0;
	for (uint64_t address; ret->count < MOST_SCATTERED_PAGES && next_address(revisit, done, &address);) {
		const struct stored_run *run = readable_run(replica, address);
		size_t page = run ? stored_page(run, address) : 0;
		if (!run || replica->history.items[page].last_round == revisit->round)
			continue;
		replica->history.items[page].last_round = revisit->round;
		ret->addresses[ret->count] = address;
		ret->pages[ret->count++] = page;
	}
}

static void read_batch(struct revisit *revisit, const struct batch *batch, bool follows)
{
	struct replica *replica = revisit->replica;
	revisit->targets.count = 0;
	for (size_t at = 0; at < batch->count; at++) { // that step passes over a page that has been unmapped
		size_t got = copier_read_scattered(replica->copier, batch->addresses + at, batch->count - at,
		                                   revisit->bytes);
		for (size_t i = 0; i < got; i++)
			replica_update_page(replica, batch->pages[at++], revisit->bytes + i * SMALLEST_PAGE,
			                    follows ? &revisit->targets : NULL);
	}
	vector_each(target, &revisit->targets) {
		uint64_t address = align_down(*target, SMALLEST_PAGE);
		if (!revisit->followed.count || *vector_last(&revisit->followed) != address)
			vector_push(&revisit->followed, address);
	}
}

void revisit_run(struct revisit *revisit, size_t most_pages, double deadline)
{
	struct progress done = {0};
	struct batch batch;
	for (size_t pages = 0; pages < most_pages && seconds_now() < deadline; pages += batch.count) {
		fill_batch(revisit, &done, &batch);
		if (!batch.count)
			break;
		read_batch(revisit, &batch, revisit->followed.count - done.followed < most_pages);
	}
}

struct approximation revisit_measure(const struct revisit *revisit)
{
	const struct replica *replica = revisit->replica;
	struct approximation ret = {.is_approximate = true};
	vector_each(run, &replica->runs) {
		for (uint64_t at = run->start; at < run->end; at += SMALLEST_PAGE) {
			const struct page_history *page = &replica->history.items[stored_page(run, at)];
			ret.pages++;
			ret.changing_pages += page->heat != 0;
			ret.missed_pages += page->heat && page->last_round != revisit->round;
		}
	}
	return ret;
}
