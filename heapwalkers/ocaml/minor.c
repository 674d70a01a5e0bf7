// A minor heap fills downwards, so its blocks run from the allocation pointer to its end.
#include "heapwalkers/ocaml/ocaml.h"

#include "base/bitmap.h"

enum { MAX_YOUNG_FIELDS = 256, MAX_UNFINISHED_WORDS = MAX_YOUNG_FIELDS + 1 };
/** A runtime that pools its blocks of malloc puts two links before each. */
enum { LARGEST_PAYLOAD_OFFSET = 2 * WORD };

/** Whether blocks tile the heap from there to its end. Marks the words tried, which would fail again. */
static bool is_tiled(struct ocaml *ocaml, struct range blocks, uint64_t start, uint64_t *tried)
{
	uint64_t at = start;
	while (at < blocks.end && bitmap_claim(tried, (at - blocks.start) / WORD)) {
		uint64_t header = ocaml_word(ocaml, at);
		bool is_remnant =
			header_tag(header) == TAG_ABSTRACT; // as Obj.truncate leaves, maybe without fields
		if ((!header_fields(header) && !is_remnant) || header_fields(header) > MAX_YOUNG_FIELDS ||
		    header_colour(header))
			return false;
		at += header_bytes(header);
	}
	return at == blocks.end;
}

/** A table is its base, its end, a threshold, the next free entry and a limit, which is one of those two. */
static struct range entries_of_table(struct ocaml *ocaml, uint64_t table)
{
	enum { BASE, END, THRESHOLD, NEXT, LIMIT };
	uint64_t words[LIMIT + 1];
	for (size_t i = 0; i < LENGTH(words); i++)
		words[i] = ocaml_field(ocaml, table, i);
	struct range block = heap_outer_block(ocaml->heap, words[BASE]);
	bool is_table = block.end && words[BASE] - block.start <= LARGEST_PAYLOAD_OFFSET &&
	                words[BASE] < words[THRESHOLD] && words[THRESHOLD] < words[END] &&
	                words[END] <= block.end && (words[LIMIT] == words[THRESHOLD] || words[LIMIT] == words[END]);
	return is_table ? block : (struct range){0};
}

// The minor collector's tables are three quarters of its heap's size and hardly ever touched, so as objects they
// would pass for a large holder. OCaml 4 has a block for each table's record, and OCaml 5 one for all.
static void add_remembered_sets(struct ocaml *ocaml, const struct domain *domain, unsigned arena)
{
	enum { STATE_WORDS = 48, TABLE_WORDS = 7, TABLES = 3 };
	struct heap *heap = ocaml->heap;
	AUTO_MAP seen = {0};
	for (unsigned i = 0; i < STATE_WORDS; i++) {
		uint64_t tables = ocaml_field(ocaml, domain->state, i);
		struct range block = heap_outer_block(heap, tables);
		for (uint64_t n = 0; n < (ocaml->version->has_domains ? TABLES : 1) &&
		                     tables + (n + 1) * TABLE_WORDS * WORD <= block.end &&
		                     tables - block.start <= LARGEST_PAYLOAD_OFFSET;
		     n++) {
			struct range entries = entries_of_table(ocaml, tables + n * TABLE_WORDS * WORD);
			if (!entries.end || !map_claim(&seen, entries.start))
				continue;
			heap_add_space(heap, arena, entries.start, entries.end);
		}
	}
}

bool ocaml_walk_minor_heap(struct ocaml *ocaml, const struct domain *domain)
{
	struct heap *heap = ocaml->heap;
	struct range whole = domain->minor_heap, used = {max_u64(domain->young_pointer, whole.start), whole.end};
	if (used.start > used.end || (whole.start | used.start | used.end) % WORD ||
	    !snapshot_is_mapped(heap->snapshot, whole.start, whole.end))
		return false;
	// Code moves the pointer first and writes the headers afterwards, so the newest words may be no blocks.
	AUTO_FREE uint64_t *tried = bitmap_new((used.end - used.start) / WORD);
	uint64_t start = used.start;
	while (!is_tiled(ocaml, used, start, tried)) {
		start += WORD;
		if (start > used.start + MAX_UNFINISHED_WORDS * WORD)
			return false;
	}
	const char *name = "minor";
	if (ocaml->domains.count > 1)
		name = pool_format(
			&heap->pool, "minor of domain %u",
			(uint32_t)ocaml_field(ocaml, domain->state, ocaml->version->domain.shared_heap + 1));
	// As in the runtime's own statistics, its tables do not count for its size.
	unsigned arena =
		heap_add_arena(heap, (struct arena){.name = name, .system_bytes = whole.end - whole.start});
	heap_add_space(heap, arena, whole.start, whole.end);
	heap_add_free(heap, whole.start, start - whole.start, 1);
	for (uint64_t size; start < whole.end; start += size) {
		size = header_bytes(ocaml_word(ocaml, start));
		if (size > WORD)
			heap_add_block(heap, start, size, WORD);
	}
	add_remembered_sets(ocaml, domain, arena);
	return true;
}
