// The lists whose chunks look as if they were in use: each thread's cache, and each arena's fastbins.
//
// A cache is itself a block: a count for each size, and then the head of a list for each size. A block is taken for
// one if the C library's thread-locals point at it, and its counts and heads agree with each other and with the
// chunks that the heads point at. In a core without thread pointers the second test has to do.
#include "heapwalkers/glibc/glibc.h"

#include "heap/areas.h"

#include <inttypes.h>

enum { FASTBINS = 10, SMALL_BINS = 64, NEAR_THREAD_POINTER = 512 };

static const struct cache_layout {
	unsigned bins, count_size;
	bool counts_room; // what is left, not what is there
} layouts[] = {
	{64, 2},       // 2.30
	{64, 1},       // 2.26
	{76, 2, true}, // 2.42
};

struct withdrawal {
	struct glibc *glibc;
	const struct blocks *blocks;
	struct map seen;     // cached blocks, by address
	range_vector ranges; // those, and the caches themselves
};

/** The size of the chunk whose block starts at the address; 0 if none does. */
static uint64_t chunk_size_of_block(const struct withdrawal *withdrawal, uint64_t address)
{
	uint32_t block = blocks_search(withdrawal->blocks, address);
	if (block == NO_OBJECT || withdrawal->blocks->starts[block] != address)
		return 0;
	return block_size(withdrawal->blocks, block) + withdrawal->glibc->word;
}

/** A list of blocks of one chunk size, or of any if that is 0. Links point `bias` bytes before the block. */
struct list {
	const char *name;
	uint64_t head_address, size, bias;
};

static bool belongs(const struct withdrawal *withdrawal, const struct list *list, uint64_t link)
{
	uint64_t size = chunk_size_of_block(withdrawal, link + list->bias);
	return size && (!list->size || size == list->size);
}

// Since 2.32 a link is masked with its own address. Only one reading of it gives a chunk or the end.
static uint64_t read_link(struct withdrawal *withdrawal, const struct list *list, uint64_t block)
{
	uint64_t plain = glibc_word(withdrawal->glibc, block), unmasked = plain ^ block >> 12;
	return !unmasked || belongs(withdrawal, list, unmasked) ? unmasked : plain;
}

static void follow_list(struct withdrawal *withdrawal, const struct list *list)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t holder = list->head_address;
	for (uint64_t link = glibc_word(glibc, holder); link; link = read_link(withdrawal, list, holder)) {
		uint64_t block = link + list->bias;
		if (!belongs(withdrawal, list, link)) {
			if (!glibc->heap->snapshot->lost.count)
				journal_problem(
					glibc->heap->journal, "broken-list", holder,
					"the link of this free chunk in a %s was overwritten with 0x%" PRIx64,
					list->name, link);
			return;
		}
		if (map_get(&withdrawal->seen, block)) {
			journal_problem(glibc->heap->journal, "double-free", block,
			                "this chunk is in a %s although it was free already", list->name);
			return;
		}
		map_put(&withdrawal->seen, block, 1);
		uint64_t size = chunk_size_of_block(withdrawal, block);
		vector_push(&withdrawal->ranges, (struct range){block, block + 1});
		heap_add_free(glibc->heap, block - glibc->word, size, 1);
		holder = block;
	}
}

static struct list cache_list(const struct glibc *glibc, const struct cache_layout *layout, uint64_t cache,
                              unsigned bin)
{
	return (struct list){"thread's cache",
	                     cache + (uint64_t)layout->bins * layout->count_size + bin * glibc->word,
	                     bin < SMALL_BINS ? glibc->smallest_chunk + bin * glibc->alignment : 0};
}

static bool is_cache(struct withdrawal *withdrawal, const struct cache_layout *layout, uint64_t cache,
                     bool is_threads)
{
	struct glibc *glibc = withdrawal->glibc;
	int sound = 0, unsound = 0;
	for (unsigned bin = 0; bin < layout->bins && unsound <= 2; bin++) {
		struct list list = cache_list(glibc, layout, cache, bin);
		uint64_t head = glibc_word(glibc, list.head_address);
		uint64_t count = low_bits(glibc_word(glibc, cache + (uint64_t)bin * layout->count_size),
		                          8 * layout->count_size);
		if (head && belongs(withdrawal, &list, head) && (count || layout->counts_room))
			sound++;
		else if (head || (count && !layout->counts_room))
			unsound++;
	}
	// A thread may be half way through a change, or have done damage.
	return is_threads ? unsound <= 2 : sound && !unsound;
}

static void collect_thread_words(struct glibc *glibc, struct map *ret)
{
	const struct snapshot *snapshot = glibc->heap->snapshot;
	vector_each(thread, &snapshot->threads) {
		struct range block = program_tls_block(glibc->heap->program, glibc->module, thread);
		if (!block.start && thread->thread_pointer > NEAR_THREAD_POINTER)
			block = (struct range){thread->thread_pointer - NEAR_THREAD_POINTER,
			                       thread->thread_pointer + NEAR_THREAD_POINTER};
		for (struct extent stored; snapshot_next_stored(snapshot, &block, &stored);)
			for (uint64_t at = align_up(stored.start, glibc->word); at < stored.end; at += glibc->word)
				map_put(ret, glibc_word(glibc, at), 1);
	}
}

static void try_cache(struct withdrawal *withdrawal, const struct map *thread_words, size_t block)
{
	struct glibc *glibc = withdrawal->glibc;
	uint64_t cache = withdrawal->blocks->starts[block], usable = withdrawal->blocks->sizes[block];
	for (const struct cache_layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
		uint64_t size = layout->bins * (layout->count_size + glibc->word);
		if (usable < size || usable >= size + 2 * glibc->alignment)
			continue;
		bool is_threads = map_get(thread_words, cache);
		if ((thread_words->count && !is_threads) || !is_cache(withdrawal, layout, cache, is_threads))
			continue;
		for (unsigned bin = 0; bin < layout->bins; bin++) {
			struct list list = cache_list(glibc, layout, cache, bin);
			follow_list(withdrawal, &list);
		}
		vector_push(&withdrawal->ranges, (struct range){cache, cache + 1});
		return;
	}
}

static void follow_fastbins(struct withdrawal *withdrawal, uint64_t arena)
{
	const struct glibc *glibc = withdrawal->glibc;
	if (glibc->top_offset < FASTBINS * glibc->word) // 2.43 has none
		return;
	uint64_t count = glibc->word == 4 && glibc->alignment == 16 ? FASTBINS + 1 : FASTBINS;
	for (uint64_t bin = 0; bin < count; bin++)
		follow_list(withdrawal,
		            &(struct list){"fastbin", arena + glibc->top_offset - (count - bin) * glibc->word,
		                           (bin + 2) * glibc->header_size, glibc->header_size});
}

void glibc_withdraw_cached(struct glibc *glibc)
{
	struct blocks *blocks = &glibc->heap->blocks;
	struct withdrawal withdrawal = {glibc, blocks};
	struct map thread_words = {0};
	collect_thread_words(glibc, &thread_words);
	uint64_t smallest = SMALL_BINS * (1 + glibc->word), largest = 80 * (2 + glibc->word);
	for (size_t block = 0; block < blocks->count; block++)
		if (blocks->sizes[block] - smallest <= largest - smallest)
			try_cache(&withdrawal, &thread_words, block);
	vector_each(arena, &glibc->arenas)
		follow_fastbins(&withdrawal, arena->address);
	ranges_merge(&withdrawal.ranges);
	blocks_remove(blocks, &withdrawal.ranges);
	map_free(&thread_words);
	map_free(&withdrawal.seen);
	vector_free(&withdrawal.ranges);
}
