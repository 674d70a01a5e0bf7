// The lists whose blocks count as used in their spans.
//
// A thread's cache begins with a list for each class, which repeats the class's size, and we know it by that. A
// static points at one cache, and each points at its neighbours from a place that depends on the version. The cache
// of a thread that has ended may be reached too, and is empty.
#include "heapwalkers/tcmalloc/tcmalloc.h"

enum { MAX_BATCHES = 64, BATCH_SIZE = 16, CACHE_ALIGNMENT = 64, CACHE_TAIL = 128 };

struct cache_list {
	uint64_t head;
	uint32_t length, low_water, max_length, overages;
	uint32_t block_size;
};

static void follow_batches(struct tcmalloc *tcmalloc, uint64_t size_class)
{
	const struct snapshot *snapshot = tcmalloc->heap->snapshot;
	uint64_t central = tcmalloc->central_lists + size_class * CENTRAL_SIZE;
	uint64_t count = min_u64(read_number(snapshot, central + CENTRAL_BATCH_COUNT, 4), MAX_BATCHES);
	// The thread that has the lock changes the count before it stores a batch or takes one.
	if (read_number(snapshot, central + CENTRAL_LOCK, 4)) {
		uint64_t end = min_u64(count + 1, MAX_BATCHES);
		count -= count != 0;
		for (uint64_t batch = count; batch < end; batch++) {
			uint64_t head = snapshot_word(snapshot, central + CENTRAL_BATCHES + batch * BATCH_SIZE);
			heap_add_in_transit(tcmalloc->heap, head, head + 1);
		}
	}
	for (uint64_t batch = 0; batch < count; batch++) {
		uint64_t holder = central + CENTRAL_BATCHES + batch * BATCH_SIZE;
		slabs_follow(&tcmalloc->slabs,
		             (struct free_list){.name = "transfer cache",
		                                .head = snapshot_word(snapshot, holder),
		                                .holder = holder,
		                                .block_size = tcmalloc->classes.sizes[size_class]});
	}
}

static bool read_list(const struct tcmalloc *tcmalloc, uint64_t cache, uint64_t size_class, struct cache_list *ret)
{
	return snapshot_read(tcmalloc->heap->snapshot, cache + size_class * sizeof *ret, ret, sizeof *ret) &&
	       ret->block_size == tcmalloc->classes.sizes[size_class];
}

static bool is_cache(const struct tcmalloc *tcmalloc, uint64_t address)
{
	struct cache_list list;
	for (unsigned size_class = 1; size_class < tcmalloc->classes.count; size_class++)
		if (!read_list(tcmalloc, address, size_class, &list))
			return false;
	return true;
}

static void follow_cache(struct tcmalloc *tcmalloc, uint64_t cache)
{
	struct cache_list list;
	for (uint64_t size_class = 1;
	     size_class < tcmalloc->classes.count && read_list(tcmalloc, cache, size_class, &list); size_class++) {
		uint64_t holder = cache + size_class * sizeof list;
		uint64_t found = slabs_follow(&tcmalloc->slabs, (struct free_list){.name = "thread cache",
		                                                                   .head = list.head,
		                                                                   .holder = holder,
		                                                                   .block_size = list.block_size,
		                                                                   .has_length = true,
		                                                                   .length = list.length});
		if (found != list.length)
			slabs_note_mismatch(&tcmalloc->slabs, holder);
	}
}

static void follow_thread_caches(struct tcmalloc *tcmalloc)
{
	range_vector to_search = {0};
	struct map seen = {0};
	vector_push(&to_search, tcmalloc->statics);
	while (to_search.count) {
		struct word_cursor word = {.snapshot = tcmalloc->heap->snapshot, .rest = vector_pop(&to_search)};
		while (word_cursor_next(&word)) {
			uint64_t cache = word.value,
				 tail = cache + tcmalloc->classes.capacity * sizeof(struct cache_list);
			if (cache % CACHE_ALIGNMENT || !map_claim(&seen, cache) || !is_cache(tcmalloc, cache))
				continue;
			follow_cache(tcmalloc, cache);
			vector_push(&to_search, (struct range){tail, tail + CACHE_TAIL});
			vector_push(&tcmalloc->metadata, (struct range){cache, tail});
		}
	}
	map_free(&seen);
	vector_free(&to_search);
}

void tcmalloc_withdraw_cached(struct tcmalloc *tcmalloc)
{
	for (unsigned size_class = 1; size_class < tcmalloc->classes.count; size_class++)
		follow_batches(tcmalloc, size_class);
	follow_thread_caches(tcmalloc);
}
