// OCaml 5's major heap. Small blocks lie in pools of equal slots, and large ones come from malloc. Each domain has
// lists of both, and one more set of lists has the empty pools and what ended domains left.
#include "heapwalkers/common/search.h"
#include "heapwalkers/ocaml/ocaml.h"

enum { POOL_WORDS = 4096, POOL_HEAD_WORDS = 4, CLASSES = 32 };
#define POOL_BYTES (POOL_WORDS * WORD)

// Places in words: in a pool, before a large block, in a domain's heap, in the common lists and in statistics.
enum { POOL_NEXT, POOL_OWNER = 2, POOL_CLASS };
enum { LARGE_NEXT = 1, LARGE_HEADER };
enum { OWN_LARGE = 4 * CLASSES, OWN_DOMAIN = OWN_LARGE + 3, OWN_STATISTICS };
enum { COMMON_EMPTY = 5, COMMON_STATISTICS, COMMON_POOLS = 14, COMMON_LARGE = COMMON_POOLS + 2 * CLASSES };
enum { POOL_WORDS_NOW, POOL_WORDS_PEAK, LARGE_WORDS_NOW = 5, LARGE_WORDS_PEAK };

static const uint8_t slot_words[CLASSES] = {1,  2,  3,  4,  5,  6,  7,  8,  10, 12, 14, 16, 17, 19,  22,  25,
                                            28, 32, 33, 37, 42, 47, 53, 59, 65, 73, 81, 89, 99, 108, 118, 128};

static const uint8_t early_slot_words[CLASSES] = {1,  2,  3,  4,  5,  6,  7,  8,   9,   10, 12,
                                                  14, 16, 18, 20, 23, 26, 29, 33,  37,  42, 47,
                                                  53, 59, 65, 73, 81, 89, 99, 108, 118, 128};

struct major_heap {
	struct ocaml *ocaml;
	unsigned arena;
	struct map seen;
	u64_vector pools;
	uint64_t counted_pool_words, peak_words;
};

bool ocaml_is_domain(struct ocaml *ocaml, uint64_t state)
{
	return ocaml_field(ocaml, ocaml_field(ocaml, state, ocaml->version->domain.shared_heap), OWN_DOMAIN) ==
	       state;
}

static bool is_pool(const struct ocaml *ocaml, uint64_t pool)
{
	return pool % SMALLEST_PAGE == 0 && pool + POOL_BYTES > pool &&
	       snapshot_is_mapped(ocaml->heap->snapshot, pool, pool + POOL_BYTES);
}

// How many slots are free from the one with this header. After 5.3 the first of a run counts the others.
static uint64_t free_slots(uint64_t header)
{
	enum { COLOUR_NOT_MARKABLE = 3 };
	if (header_tag(header) == TAG_ABSTRACT && header_colour(header) == COLOUR_NOT_MARKABLE)
		return header_fields(header) + 1;
	return !header;
}

static void walk_pool(struct ocaml *ocaml, uint64_t pool)
{
	bool is_early = ocaml->version->has_early_pools;
	uint32_t class = ocaml_field(ocaml, pool, POOL_CLASS);
	uint64_t slot = (is_early ? early_slot_words : slot_words)[class % CLASSES] * WORD, unused = 0, header;
	uint64_t size = (POOL_BYTES - POOL_HEAD_WORDS * WORD) / slot * slot;
	uint64_t end = is_early ? pool + POOL_HEAD_WORDS * WORD + size : pool + POOL_BYTES;
	for (uint64_t at = end - size; at < end; at += slot) {
		if (class >= CLASSES || !reader_word(&ocaml->reader, at, &header) ||
		    (free_slots(header) ? free_slots(header) > (end - at) / slot : header_bytes(header) > slot)) {
			ocaml_report_damage(ocaml, PROBLEM_DAMAGED_HEADER, at,
			                    "a block of OCaml's major heap is missing or overruns its slot");
			return;
		}
		if (free_slots(header)) {
			unused += free_slots(header);
			at += (free_slots(header) - 1) * slot;
			continue;
		}
		heap_add_free(ocaml->heap, at - unused * slot, unused * slot, unused);
		heap_add_block(ocaml->heap, at, header_bytes(header), WORD);
		unused = 0;
	}
	heap_add_free(ocaml->heap, end - unused * slot, unused * slot, unused);
}

static void list_pools(struct major_heap *major, uint64_t lists, unsigned count)
{
	struct ocaml *ocaml = major->ocaml;
	for (unsigned i = 0; i < count; i++)
		for (uint64_t pool = ocaml_field(ocaml, lists, i);
		     is_pool(ocaml, pool) && ocaml_is_new(&major->seen, pool);
		     pool = ocaml_field(ocaml, pool, POOL_NEXT))
			vector_push(&major->pools, pool);
}

static void walk_large_blocks(struct major_heap *major, uint64_t large)
{
	struct ocaml *ocaml = major->ocaml;
	for (; ocaml_is_new(&major->seen, large); large = ocaml_field(ocaml, large, LARGE_NEXT)) {
		uint64_t start = large + LARGE_HEADER * WORD, size = header_bytes(ocaml_word(ocaml, start));
		if (size == WORD || start % WORD || start + size < start ||
		    !snapshot_is_mapped(ocaml->heap->snapshot, large, start + size)) {
			ocaml_report_damage(ocaml, PROBLEM_DAMAGED_HEADER, start,
			                    "a large block of OCaml's major heap is missing or has no valid size");
			return;
		}
		heap_add_space(ocaml->heap, major->arena, large, start + size);
		heap_add_block(ocaml->heap, start, size, WORD);
	}
}

static void add_statistics(struct major_heap *major, uint64_t statistics)
{
	struct ocaml *ocaml = major->ocaml;
	major->counted_pool_words += ocaml_field(ocaml, statistics, POOL_WORDS_NOW);
	major->peak_words +=
		ocaml_field(ocaml, statistics, POOL_WORDS_PEAK) + ocaml_field(ocaml, statistics, LARGE_WORDS_PEAK);
}

/** Whether the lists hold pools without an owner, each in the list of its class, and as many as are counted. */
static bool looks_like_common_lists(struct ocaml *ocaml, uint64_t lists)
{
	uint64_t words = ocaml_field(ocaml, lists, COMMON_STATISTICS + POOL_WORDS_NOW), left = words / POOL_WORDS;
	if (!left || words % POOL_WORDS || words > ocaml->heap->snapshot->image_size)
		return false;
	for (unsigned i = 0; i < 2 * CLASSES; i++)
		for (uint64_t pool = ocaml_field(ocaml, lists, COMMON_POOLS + i); pool;
		     pool = ocaml_field(ocaml, pool, POOL_NEXT))
			if (!left-- || !is_pool(ocaml, pool) || ocaml_field(ocaml, pool, POOL_OWNER) ||
			    (uint32_t)ocaml_field(ocaml, pool, POOL_CLASS) != i % CLASSES)
				return false;
	return !left;
}

// Without their symbol they are found only if they hold blocks, which is when they matter.
static uint64_t find_common_lists(struct ocaml *ocaml)
{
	uint64_t lists = ocaml_symbol(ocaml, "pool_freelist");
	struct word_cursor count = {.snapshot = ocaml->heap->snapshot, .rest = module_statics(ocaml->runtime)};
	while (!lists && word_cursor_next(&count)) {
		uint64_t start = count.address - (COMMON_STATISTICS + POOL_WORDS_NOW) * WORD;
		lists = looks_like_common_lists(ocaml, start) ? start : 0;
	}
	return lists;
}

static void add_common_lists(struct major_heap *major, uint64_t lists)
{
	struct ocaml *ocaml = major->ocaml;
	list_pools(major, lists + COMMON_POOLS * WORD, 2 * CLASSES);
	walk_large_blocks(major, ocaml_field(ocaml, lists, COMMON_LARGE));
	add_statistics(major, lists + COMMON_STATISTICS * WORD);
	for (uint64_t pool = ocaml_field(ocaml, lists, COMMON_EMPTY);
	     is_pool(ocaml, pool) && ocaml_is_new(&major->seen, pool); pool = ocaml_field(ocaml, pool, POOL_NEXT)) {
		heap_add_space(ocaml->heap, major->arena, pool, pool + POOL_BYTES);
		heap_add_free(ocaml->heap, pool, POOL_BYTES, 1);
	}
}

void ocaml_walk_pools(struct ocaml *ocaml)
{
	struct heap *heap = ocaml->heap;
	struct major_heap major = {.ocaml = ocaml, .arena = heap_add_arena(heap, (struct arena){.name = "major"})};
	vector_each(domain, &ocaml->domains) {
		uint64_t own = ocaml_field(ocaml, domain->state, ocaml->version->domain.shared_heap);
		list_pools(&major, own, OWN_LARGE);
		walk_large_blocks(&major, ocaml_field(ocaml, own, OWN_LARGE));
		walk_large_blocks(&major, ocaml_field(ocaml, own, OWN_LARGE + 1));
		add_statistics(&major, own + OWN_STATISTICS * WORD);
	}
	uint64_t common = find_common_lists(ocaml);
	if (common)
		add_common_lists(&major, common);
	vector_sort(&major.pools, compare_u64);
	vector_each(pool, &major.pools) {
		heap_add_space(heap, major.arena, *pool, *pool + POOL_BYTES);
		walk_pool(ocaml, *pool);
	}
	if (major.pools.count * POOL_WORDS != major.counted_pool_words)
		ocaml_report_damage(ocaml, PROBLEM_WRONG_TOTAL, 0,
		                    "the pools of OCaml's major heap do not add up to the runtime's count");
	heap->arenas.items[major.arena].peak_bytes = major.peak_words * WORD;
	vector_free(&major.pools);
	map_free(&major.seen);
}
