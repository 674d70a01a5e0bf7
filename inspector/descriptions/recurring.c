#include "descriptions/recurring.h"

#include "descriptions/descriptions.h"

#include <ctype.h>

enum {
	WINDOWS = 512,
	WINDOW_BYTES = 2048,
	FEWEST_WINDOWS = 8, // a text that is rarer explains nothing, and may be a secret
	SHORTEST_RUN = 6,
	LONGEST_READ = 64, // of a run
};

struct candidate {
	const char *quote; // interned
	uint64_t bytes, windows;
	const uint8_t *last_window;
};

struct poll {
	struct pool *pool;
	VECTOR(struct candidate) candidates;
	struct map numbers; // by quote: one more than its index
};

// Pointers and small numbers also give runs of printable bytes, but few of those are letters.
static void count_run(struct poll *poll, const uint8_t *window, const uint8_t *run, size_t length)
{
	char text[LONGEST_READ + 1] = "";
	size_t read = min_u64(length, LONGEST_READ), letters = 0;
	for (size_t i = 0; i < read; i++)
		letters += islower(run[i]) != 0;
	memcpy(text, run, read);
	const char *quote = letters >= SHORTEST_RUN - 1 ? text_quote(poll->pool, text) : NULL;
	if (!quote)
		return;
	if (!map_get(&poll->numbers, (uintptr_t)quote)) {
		vector_push(&poll->candidates, (struct candidate){.quote = quote});
		map_put(&poll->numbers, (uintptr_t)quote, poll->candidates.count);
	}
	struct candidate *candidate = &poll->candidates.items[map_get(&poll->numbers, (uintptr_t)quote) - 1];
	candidate->bytes += length;
	candidate->windows += candidate->last_window != window;
	candidate->last_window = window;
}

// A run at the very start of a window has lost its beginning.
static void count_window(struct poll *poll, const uint8_t *window, size_t size)
{
	for (size_t start = 0, end; start < size; start = end + 1) {
		for (end = start; end < size && window[end] >= ' ' && window[end] <= '~';)
			end++;
		if (start && end - start >= SHORTEST_RUN)
			count_run(poll, window, window + start, end - start);
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : strcmp(a->quote, b->quote);
}

void find_recurring_texts(const struct snapshot *snapshot, const range_vector *ranges, struct pool *pool,
                          name_vector *ret)
{
	VECTOR(struct extent) extents = {0};
	uint64_t total = 0;
	vector_each(range, ranges) {
		struct range rest = *range;
		for (struct extent stored; snapshot_next_stored(snapshot, &rest, &stored);) {
			vector_push(&extents, stored);
			total += stored.end - stored.start;
		}
	}
	struct poll poll = {.pool = pool};
	uint64_t stride = max_u64(total / WINDOWS, WINDOW_BYTES), offset = 0;
	vector_each(extent, &extents) {
		uint64_t size = extent->end - extent->start;
		for (; offset < size; offset += stride)
			count_window(&poll, extent->bytes + offset, min_u64(WINDOW_BYTES, size - offset));
		offset -= size;
	}
	vector_sort(&poll.candidates, compare_candidates);
	vector_each(candidate, &poll.candidates)
		if (candidate->windows >= FEWEST_WINDOWS)
			vector_push(ret, candidate->quote);
	vector_free(&extents);
	vector_free(&poll.candidates);
	map_free(&poll.numbers);
}
