// The lists whose chunks look as if they were in use: each thread's cache, and each arena's fastbins.
//
// A cache is itself a block: a count for each size, and then the head of a list for each size. A block is taken for
// one if the C library's thread-locals point at it, and its counts and heads agree with each other and with the
// chunks that the heads point at. In a core without thread pointers the second test has to do, and is
// made stricter: every list must be as long as its count. Two kinds of cache have no thread that points at them:
// one whose thread is ending, and is emptying its lists but not its counts, and one that a fork() has left behind.
// Those are known by the key that malloc writes into each cached chunk.
#include "heapwalkers/common/search.h"
#include "heapwalkers/glibc/glibc.h"

enum { FASTBINS = 10, SMALL_BINS = 64, MOST_BINS = 76, NEAR_THREAD_POINTER = 512, SMALLEST_KEY = 1 << 16 };

/** In a thread's own cache: the thread may be half way through a change, or have done damage. */
enum { UNSOUND_LISTS_ALLOWED = 4 };

static const struct cache_layout {
	unsigned bins, count_size;
	bool counts_free_slots; // what is left, not what is there
} layouts[] = {
	{64, 2},       // 2.30
	{64, 1},       // 2.26
	{76, 2, true}, // 2.42
};

struct withdrawal {
	struct glibc *glibc;
	const struct blocks *blocks;
	struct map thread_words; // what the C library's thread-locals hold
	bool knows_every_thread;

	size_t binned_count;    // of the heap's free ranges, those from the walk, which are sorted
	struct map seen;        // cached blocks, by address
	struct map broken_keys; // the chunk size and key of each cache's list that broke off
	range_vector ranges;    // the cached blocks, and the caches themselves
};

/** The size of the chunk whose block starts at the address; 0 if none does. */
static uint64_t chunk_size_of_block(const struct withdrawal *withdrawal, uint64_t address)
{
	uint32_t block = blocks_search(withdrawal->blocks, address);
	if (block == NO_OBJECT || block_start(withdrawal->blocks, block) != address)
		return 0;
	return block_size(withdrawal->blocks, block) + withdrawal->glibc->word;
}

/** A list of blocks of one chunk size, or of any if that is 0. */
struct list {
	uint64_t head_address, size;
	uint64_t cache; // 0 for a fastbin, whose links point at chunks and not at blocks
	uint64_t count; // what the cache says that it holds
};

static uint64_t block_of(const struct withdrawal *withdrawal, const struct list *list, uint64_t link)
{
	return list->cache ? link : link + withdrawal->glibc->header_size;
}

static bool belongs(const struct withdrawal *withdrawal, const struct list *list, uint64_t link)
{
	uint64_t size = chunk_size_of_block(withdrawal, block_of(withdrawal, list, link));
	return size && (!list->size || size == list->size);
}

static bool is_free_already(const struct withdrawal *withdrawal, uint64_t block)
{
	if (block % withdrawal->glibc->alignment)
		return false;
	const struct free_range *binned = withdrawal->glibc->heap->free_ranges.items;
	return map_get(&withdrawal->seen, block) ||
	       ranges_holding(binned, withdrawal->binned_count, sizeof *binned, block);
}

static uint64_t unmasked_link(struct glibc *glibc, uint64_t block)
{
	return glibc_word(glibc, block) ^ block >> 12;
}

static bool is_link(const struct withdrawal *withdrawal, const struct list *list, uint64_t link)
{
	return !link || belongs(withdrawal, list, link);
}

// Since 2.32 a link is masked with its own address. As a rule only one reading of it gives a chunk or the end. At
// low addresses both can, and then the next link decides.
static uint64_t read_link(struct withdrawal *withdrawal, const struct list *list, uint64_t block)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t plain = glibc_word(glibc, block), unmasked = unmasked_link(glibc, block);
	uint64_t next = block_of(withdrawal, list, unmasked);
	if (!unmasked)
		return 0;
	if (!is_link(withdrawal, list, plain))
		return belongs(withdrawal, list, unmasked) || is_free_already(withdrawal, next) ? unmasked : plain;
	bool is_masked =
		belongs(withdrawal, list, unmasked) && is_link(withdrawal, list, unmasked_link(glibc, next));
	return is_masked ? unmasked : plain;
}

static void withdraw(struct withdrawal *withdrawal, uint64_t block, bool can_merge)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t size = chunk_size_of_block(withdrawal, block), chunk = block - glibc->header_size;
	map_put(&withdrawal->seen, block, 1);
	vector_push(&withdrawal->ranges, (struct range){block, block + 1});
	heap_add_free(glibc->heap, block - glibc->word, size, 1);
	if (can_merge)
		ranges_append(&glibc->mergeable, chunk, chunk + size);
}

static bool has_fitting_header(struct glibc *glibc, const struct list *list, uint64_t chunk)
{
	return list->size ? chunk_size(glibc, chunk) == list->size
	                  : glibc_is_valid_head(glibc, chunk_head(glibc, chunk), UINT64_MAX);
}

/** Whether the holder's link, in either reading, is sound, and it is the walk that went wrong. */
static bool leads_to_missed_chunk(struct withdrawal *withdrawal, const struct list *list, uint64_t holder)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t links[] = {glibc_word(glibc, holder), unmasked_link(glibc, holder)};
	for (size_t i = 0; i < LENGTH(links); i++) {
		uint64_t block = block_of(withdrawal, list, links[i]), chunk = block - glibc->header_size;
		if (!map_get(&withdrawal->seen, block) && has_fitting_header(glibc, list, chunk) &&
		    glibc_is_transient_miss(glibc, chunk))
			return true;
	}
	return false;
}

// A cache takes no lock, and its link, head and count are written one after the other.
static bool is_transient(struct withdrawal *withdrawal, const struct list *list, uint64_t holder)
{
	struct glibc *glibc = withdrawal->glibc;
	if (glibc->heap->snapshot->lost.count || leads_to_missed_chunk(withdrawal, list, holder))
		return true;
	return glibc_is_transient_in_range(glibc, holder - glibc->header_size, holder + 1) ||
	       (list->cache && glibc_is_transient_in_range(glibc, list->cache, list->head_address + 1));
}

static void report_break(struct withdrawal *withdrawal, const struct list *list, uint64_t holder)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t first = glibc_word(glibc, list->head_address), key = glibc_word(glibc, first + glibc->word);
	if (list->cache && key && map_get(&withdrawal->seen, first))
		map_put(&withdrawal->broken_keys, hash_pair(list->size, key), 1);
	if (is_transient(withdrawal, list, holder))
		return;
	const char *name = list->cache ? "thread's cache" : "fastbin";
	if (holder == list->head_address)
		journal_problem(glibc->heap->journal, PROBLEM_BROKEN_LIST, holder,
		                "the head of a %s was overwritten", name);
	else
		journal_problem(glibc->heap->journal, PROBLEM_BROKEN_LIST, holder,
		                "the link of this free chunk in a %s was overwritten, probably after free()", name);
}

static void follow_list(struct withdrawal *withdrawal, const struct list *list)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t holder = list->head_address, length = 0, link = glibc_word(glibc, holder);
	for (; link; link = read_link(withdrawal, list, holder), length++) {
		uint64_t block = block_of(withdrawal, list, link);
		if (is_free_already(withdrawal, block)) {
			if (!is_transient(withdrawal, list, holder))
				journal_problem(glibc->heap->journal, PROBLEM_DOUBLE_FREE, block,
				                "this chunk is in a %s although it was free already",
				                list->cache ? "thread's cache" : "fastbin");
			return;
		}
		// In a copy that was made while the process ran, a stale link can lead into a list of the
		// program's.
		if (!belongs(withdrawal, list, link) ||
		    (glibc->heap->journal->is_approximate && list->cache && length > list->count))
			break;
		withdraw(withdrawal, block, !list->cache);
		holder = block;
	}
	if (link || length < list->count)
		report_break(withdrawal, list, holder);
}

// Since 2.29 a cached chunk carries a key, which gives back those that a broken list no longer leads to.
static void withdraw_by_key(struct withdrawal *withdrawal)
{
	struct glibc *glibc = withdrawal->glibc;
	for (size_t block = 0; withdrawal->broken_keys.count && block < withdrawal->blocks->count; block++) {
		uint64_t start = block_start(withdrawal->blocks, block);
		uint64_t size = block_size(withdrawal->blocks, block) + glibc->word;
		if (map_get(&withdrawal->broken_keys, hash_pair(size, glibc_word(glibc, start + glibc->word))) &&
		    !map_get(&withdrawal->seen, start))
			withdraw(withdrawal, start, false);
	}
}

/** Fills in a list for each of the layout's bins. */
static void read_cache(struct glibc *glibc, const struct cache_layout *layout, uint64_t cache, struct list *ret)
{
	uint64_t heads = cache + (uint64_t)layout->bins * layout->count_size, capacity = 0;
	for (uint64_t bin = 0; bin < layout->bins; bin++) {
		ret[bin] =
			(struct list){.head_address = heads + bin * glibc->word,
		                      .size = bin < SMALL_BINS ? glibc->smallest_chunk + bin * glibc->alignment : 0,
		                      .cache = cache,
		                      .count = low_bits(glibc_word(glibc, cache + bin * layout->count_size),
		                                        8 * layout->count_size)};
		capacity = max_u64(capacity, ret[bin].count); // some bin is empty
	}
	for (unsigned bin = 0; layout->counts_free_slots && bin < layout->bins; bin++)
		ret[bin].count = capacity - ret[bin].count;
}

static bool is_whole(struct withdrawal *withdrawal, const struct list *list)
{
	uint64_t link = glibc_word(withdrawal->glibc, list->head_address), left = list->count;
	for (; link && left && belongs(withdrawal, list, link) && !map_get(&withdrawal->seen, link); left--)
		link = read_link(withdrawal, list, link);
	return !link && !left;
}

static bool is_cache(struct withdrawal *withdrawal, const struct list *lists, unsigned count, bool is_threads)
{
	unsigned filled = 0, unsound = 0;
	unsigned allowed = is_threads ? UNSOUND_LISTS_ALLOWED : 0;
	for (const struct list *list = lists; list < lists + count && unsound <= allowed; list++) {
		uint64_t head = glibc_word(withdrawal->glibc, list->head_address);
		filled += head != 0;
		if (is_threads)
			unsound += head ? !belongs(withdrawal, list, head) : list->count != 0;
		else
			unsound += !is_whole(withdrawal, list);
	}
	return unsound <= allowed && (filled || is_threads);
}

// The key is the cache's address, and since 2.34 a random number that malloc keeps. Before 2.29 there is none.
static bool is_key(struct glibc *glibc, uint64_t cache, uint64_t value)
{
	if (value == cache)
		return true;
	if (value < SMALLEST_KEY || !glibc->module || ranges_find(&glibc->heap->snapshot->mappings, value))
		return false;
	struct word_cursor word = {.snapshot = glibc->heap->snapshot, .rest = module_statics(glibc->module)};
	while (word_cursor_next(&word))
		if (word.value == value)
			return true;
	return false;
}

static bool is_abandoned_cache(struct withdrawal *withdrawal, const struct list *lists, unsigned count)
{
	struct glibc *glibc = withdrawal->glibc;
	unsigned filled = 0, keyed = 0;
	for (const struct list *list = lists; list < lists + count; list++) {
		uint64_t head = glibc_word(glibc, list->head_address);
		if (head && (!belongs(withdrawal, list, head) || map_get(&withdrawal->seen, head)))
			return false;
		filled += head != 0;
		keyed += head && is_key(glibc, list->cache, glibc_word(glibc, head + glibc->word));
	}
	return filled &&
	       (2 * keyed > filled || glibc_is_held(glibc, lists->cache, lists[count - 1].head_address + 1));
}

static void collect_thread_words(struct withdrawal *withdrawal)
{
	struct glibc *glibc = withdrawal->glibc;
	withdrawal->knows_every_thread = !glibc->heap->snapshot->lost.count;
	vector_each(thread, &glibc->heap->snapshot->threads) {
		uint64_t pointer = thread->thread_pointer;
		struct range block = {0};
		if (glibc->module)
			block = program_tls_block(glibc->heap->program, glibc->module, thread);
		if (!block.start && pointer > NEAR_THREAD_POINTER)
			block = (struct range){pointer - NEAR_THREAD_POINTER, pointer + NEAR_THREAD_POINTER};
		withdrawal->knows_every_thread &= block.start != 0;
		for (uint64_t at; glibc_next_word(glibc, &block, &at);)
			map_put(&withdrawal->thread_words, glibc_word(glibc, at), 1);
	}
}

/** A quick test that most other blocks of a cache's size fail: the first head that is set must lead to a block. */
static bool has_first_list(struct withdrawal *withdrawal, const struct cache_layout *layout, uint64_t cache)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t heads = cache + (uint64_t)layout->bins * layout->count_size, head = 0;
	for (uint64_t bin = 0; !head && bin < layout->bins; bin++)
		head = glibc_word(glibc, heads + bin * glibc->word);
	return head && !(head % glibc->word) && chunk_size_of_block(withdrawal, head);
}

static void try_cache(void *context, struct range block)
{
	struct withdrawal *withdrawal = context;
	struct glibc *glibc = withdrawal->glibc;
	uint64_t cache = block.start, usable = block.end - block.start;
	bool is_threads = map_get(&withdrawal->thread_words, cache);
	for (const struct cache_layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
		uint64_t size = layout->bins * (layout->count_size + glibc->word);
		if (usable < size || usable >= size + 2 * glibc->alignment ||
		    (!is_threads && !has_first_list(withdrawal, layout, cache)))
			continue;
		struct list lists[MOST_BINS];
		read_cache(glibc, layout, cache, lists);
		bool is_in_use = (is_threads || !withdrawal->knows_every_thread) &&
		                 is_cache(withdrawal, lists, layout->bins, is_threads);
		if (!is_in_use && !is_abandoned_cache(withdrawal, lists, layout->bins))
			continue;
		for (unsigned bin = 0; bin < layout->bins; bin++) {
			lists[bin].count *= is_in_use;
			follow_list(withdrawal, &lists[bin]);
		}
		vector_push(&withdrawal->ranges, (struct range){cache, cache + 1});
		return;
	}
}

static void follow_fastbins(struct withdrawal *withdrawal, uint64_t arena)
{
	const struct glibc *glibc = withdrawal->glibc;
	if (!arena || glibc->top_offset < FASTBINS * glibc->word) // 2.43 has none
		return;
	uint64_t count = glibc->word == 4 && glibc->alignment == 16 ? FASTBINS + 1 : FASTBINS;
	for (uint64_t bin = 0; bin < count; bin++)
		follow_list(withdrawal,
		            &(struct list){.head_address = arena + glibc->top_offset - (count - bin) * glibc->word,
		                           .size = (bin + 2) * glibc->header_size});
}

void glibc_withdraw_cached(struct glibc *glibc)
{
	struct blocks *blocks = &glibc->heap->blocks;
	struct withdrawal withdrawal = {
		.glibc = glibc, .blocks = blocks, .binned_count = glibc->heap->free_ranges.count};
	collect_thread_words(&withdrawal);
	uint64_t smallest = SMALL_BINS * (1 + glibc->word),
		 largest = MOST_BINS * (2 + glibc->word) + 2 * glibc->alignment;
	visit_blocks_of_size(glibc->heap->snapshot, blocks, smallest, largest, try_cache, &withdrawal);
	vector_each(arena, &glibc->arenas)
		follow_fastbins(&withdrawal, arena->address);
	withdraw_by_key(&withdrawal);
	ranges_merge(&withdrawal.ranges);
	blocks_remove(blocks, &withdrawal.ranges);
	map_free(&withdrawal.thread_words);
	map_free(&withdrawal.seen);
	map_free(&withdrawal.broken_keys);
	vector_free(&withdrawal.ranges);
}
