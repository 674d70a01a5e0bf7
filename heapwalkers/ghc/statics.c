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

// Appends the values in the runtime's .bss that match.
static void search(struct ghc *ghc, matcher *matches, u64_vector *ret)
{
	vector_each(segment, &ghc->runtime->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		uint64_t start = ghc->runtime->bias + segment->p_vaddr;
		struct range bss = {start + segment->p_filesz, start + segment->p_memsz};
		for (struct word_cursor word = {ghc->heap->snapshot, bss}; word_cursor_next(&word);)
			if (matches(ghc, word.value))
				vector_push(ret, word.value);
	}
}

static uint64_t search_first(struct ghc *ghc, matcher *matches)
{
	u64_vector found = {0};
	search(ghc, matches, &found);
	uint64_t first = found.count ? found.items[0] : 0;
	vector_free(&found);
	return first;
}

// The runtime fills the first entries with static closures, and never frees them.
static bool is_stable_pointer_table(struct ghc *ghc, uint64_t table)
{
	if (table % WORD || ghc_in_heap(ghc, table) || program_module_at(ghc->heap->program, table))
		return false;
	for (uint64_t i = 1; i < BUILT_IN_STABLE_POINTERS; i++) {
		uint64_t entry = ghc_word(ghc, table + i * WORD);
		if (!program_module_at(ghc->heap->program, entry) || !ghc_info_of(ghc, entry))
			return false;
	}
	return true;
}

static uint64_t count_stable_pointers(struct ghc *ghc, uint64_t table)
{
	uint64_t variable = module_find_symbol(ghc->runtime, "SPT_size");
	if (variable)
		return (uint32_t)ghc_word(ghc, variable);
	struct range block = heap_outer_block(ghc->heap, table);
	uint64_t count = 0;
	for (uint64_t more = FIRST_STABLE_POINTERS; block.end && more <= (block.end - table) / WORD; more *= 2)
		count = more;
	return count;
}

void ghc_find_stable_pointers(struct ghc *ghc)
{
	uint64_t table = search_first(ghc, is_stable_pointer_table);
	uint64_t end = table ? table + count_stable_pointers(ghc, table) * WORD : 0;
	if (end > table && snapshot_is_mapped(ghc->heap->snapshot, table, end))
		ghc->stable_pointers = (struct range){table, end};
	else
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
