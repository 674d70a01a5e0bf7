// The runtime's variables that nothing in the heap leads to. Most are static, so even a shared runtime does not
// export them. All begin as zero, so we try each word of its .bss for the shape of what it should point at.
#include "heapwalkers/ghc/ghc.h"

enum {
	FIRST_STABLE_POINTERS = 64, // the table doubles from there
	BUILT_IN_STABLE_POINTERS = 16,
	KEPT_CAF_TAG = 3,
	NUMERIC_FLAGS_SIZE = 200, // the options of the collector and the timer, which come first
	STATS_SIZE = 400,

	// A node of the list of returned megablocks.
	RETURNED_PREVIOUS = 0,
	RETURNED_NEXT = 8,
	RETURNED_START = 16,
	RETURNED_SIZE = 24,
};

typedef bool matcher(struct ghc *ghc, uint64_t value);

static struct range bss_of(const struct ghc *ghc, const Elf64_Phdr *segment)
{
	if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
		return (struct range){0};
	uint64_t start = ghc->runtime->bias + segment->p_vaddr;
	return (struct range){start + segment->p_filesz, start + segment->p_memsz};
}

// Appends the values in the runtime's .bss that match.
static void search(struct ghc *ghc, matcher *matches, u64_vector *ret)
{
	vector_each(segment, &ghc->runtime->segments)
		for (struct word_cursor word = {.snapshot = ghc->heap->snapshot, .rest = bss_of(ghc, segment)};
		     word_cursor_next(&word);)
			if (matches(ghc, word.value))
				vector_push(ret, word.value);
}

static uint64_t search_first(struct ghc *ghc, matcher *matches)
{
	u64_vector found = {0};
	search(ghc, matches, &found);
	uint64_t first = found.count ? found.items[0] : 0;
	vector_free(&found);
	return first;
}

static bool could_be_closure(struct ghc *ghc, uint64_t pointer)
{
	return ghc_in_heap(ghc, pointer) || ghc_info_of(ghc, pointer);
}

// The runtime fills the first entries with static closures, and never frees them.
static bool is_stable_pointer_table(struct ghc *ghc, uint64_t table)
{
	if (table % WORD || ghc_in_heap(ghc, table) || program_module_at(ghc->heap->program, table) ||
	    !ranges_find(&ghc->heap->snapshot->mappings, table))
		return false;
	for (uint64_t i = 1; i < BUILT_IN_STABLE_POINTERS; i++) {
		uint64_t entry = ghc_word(ghc, table + i * WORD);
		if (!program_module_at(ghc->heap->program, entry) || !ghc_info_of(ghc, entry))
			return false;
	}
	return true;
}

// Each entry is a closure or a link in the list of free entries, which ends with the only NULL.
static uint64_t count_stable_pointers(struct ghc *ghc, uint64_t table)
{
	const struct mapping *mapping = ranges_find(&ghc->heap->snapshot->mappings, table);
	struct range block = heap_outer_block(ghc->heap, table);
	uint64_t end = block.end ? block.end : mapping->end, count = 0, nulls = 0;
	for (uint64_t at = table; end - at >= WORD; at += WORD, count++) {
		uint64_t entry = ghc_word(ghc, at);
		nulls += !entry;
		if (entry ? (entry < table || entry >= end) && !could_be_closure(ghc, entry) : nulls > 1)
			break;
	}
	return count < FIRST_STABLE_POINTERS ? 0 : UINT64_C(1) << (63 - __builtin_clzll(count));
}

// The runtime remembers the tables that it has outgrown, even once it has freed them. The current one is longest.
static struct range search_stable_pointers(struct ghc *ghc)
{
	u64_vector tables = {0};
	struct range longest = {0};
	search(ghc, is_stable_pointer_table, &tables);
	vector_each(table, &tables) {
		uint64_t size = count_stable_pointers(ghc, *table) * WORD;
		if (size > longest.end - longest.start)
			longest = (struct range){*table, *table + size};
	}
	vector_free(&tables);
	return longest;
}

void ghc_find_stable_pointers(struct ghc *ghc)
{
	uint64_t table = ghc_word(ghc, module_find_symbol(ghc->runtime, "stable_ptr_table"));
	uint32_t count = ghc_word(ghc, module_find_symbol(ghc->runtime, "SPT_size"));
	if (table && count && is_mapped_array(ghc->heap->snapshot, table, count, WORD))
		ghc->stable_pointers = (struct range){table, table + count * WORD};
	else
		ghc->stable_pointers = search_stable_pointers(ghc);
	if (!ghc->stable_pointers.end)
		journal_warn(
			ghc->heap->journal,
			"GHC's table of stable pointers was not found, so what only it holds counts as garbage; "
			"use an executable that has its symbols");
}

static bool is_kept_caf(struct ghc *ghc, uint64_t link)
{
	return link % WORD == KEPT_CAF_TAG && !ghc_in_heap(ghc, link) && ghc_is_a(ghc, link, IND_STATIC);
}

void ghc_find_kept_cafs(struct ghc *ghc, u64_vector *ret)
{
	AUTO_MAP seen = {0};
	u64_vector heads = {0};
	search(ghc, is_kept_caf, &heads);
	vector_each(head, &heads)
		for (uint64_t link = *head; is_kept_caf(ghc, link) && map_claim(&seen, link);
		     link = ghc_word(ghc, untag(link) + CAF_LINK))
			vector_push(ret, untag(link));
	vector_free(&heads);
}

// Whether the range is whole megablocks, and the first of them is free.
static bool could_be_returned(struct ghc *ghc, uint64_t start, uint64_t size)
{
	return (start | size) % MEGABLOCK == 0 && ghc_in_heap(ghc, start) && size <= ghc->megablocks.end - start &&
	       !ghc_group_at(ghc, start + MEGABLOCK - 1);
}

static bool is_returned_node(struct ghc *ghc, uint64_t node)
{
	uint64_t size = ghc_word(ghc, node + RETURNED_SIZE);
	return size && !ghc_in_heap(ghc, node) &&
	       could_be_returned(ghc, ghc_word(ghc, node + RETURNED_START), size);
}

static bool is_first_returned_node(struct ghc *ghc, uint64_t node)
{
	return !ghc_word(ghc, node + RETURNED_PREVIOUS) && is_returned_node(ghc, node);
}

// All megablocks from there on have been returned.
static bool is_watermark(struct ghc *ghc, uint64_t address)
{
	return address >= ghc->groups_end && could_be_returned(ghc, address, MEGABLOCK);
}

void ghc_find_returned(struct ghc *ghc, range_vector *ret)
{
	uint64_t end = 0;
	for (uint64_t node = search_first(ghc, is_first_returned_node); is_returned_node(ghc, node);
	     node = ghc_word(ghc, node + RETURNED_NEXT)) {
		uint64_t start = ghc_word(ghc, node + RETURNED_START);
		if (start < end) // the list is sorted, so this also ends a cycle
			break;
		end = start + ghc_word(ghc, node + RETURNED_SIZE);
		ranges_append(ret, start, end);
	}
	uint64_t watermark = search_first(ghc, is_watermark);
	if (watermark)
		ranges_append(ret, watermark, ghc->megablocks.end);
	ranges_merge(ret);
}

// Without its symbol, the peak is the word beside the count, in whichever order the C compiler left the two.
uint64_t ghc_find_peak(struct ghc *ghc, uint64_t allocated)
{
	uint64_t symbol = module_find_symbol(ghc->runtime, "peak_mblocks_allocated"), peak = 0;
	uint64_t ever_used = (ghc->megablocks.end - ghc->megablocks.start) / MEGABLOCK;
	if (symbol)
		return ghc_word(ghc, symbol);
	vector_each(segment, &ghc->runtime->segments) {
		for (struct word_cursor word = {.snapshot = ghc->heap->snapshot, .rest = bss_of(ghc, segment)};
		     word_cursor_next(&word);) {
			if (word.value != allocated)
				continue;
			uint64_t beside[] = {ghc_word(ghc, word.address - WORD),
			                     ghc_word(ghc, word.address + WORD)};
			for (size_t i = 0; i < LENGTH(beside); i++) {
				if (beside[i] < allocated || beside[i] > ever_used)
					continue;
				if (peak && peak != beside[i])
					return 0;
				peak = beside[i];
			}
		}
	}
	return peak;
}

// GHC links at a fixed low address, so malloc's heap lies where a count of nanoseconds can seem to point.
void ghc_exclude_counters(struct ghc *ghc)
{
	uint64_t flags = module_find_symbol(ghc->runtime, "RtsFlags");
	if (flags)
		heap_exclude(ghc->heap, flags, flags + NUMERIC_FLAGS_SIZE);
	uint64_t address = module_find_symbol(ghc->runtime, "stats");
	const struct symbol *stats = program_symbol_at(ghc->heap->program, address);
	if (stats && stats->end - stats->start == STATS_SIZE) // the program may have its own of that name
		heap_exclude(ghc->heap, stats->start, stats->end);
}
