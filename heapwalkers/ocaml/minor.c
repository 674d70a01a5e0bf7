// A minor heap fills downwards, so its blocks run from the allocation pointer to its end.
#include "heapwalkers/ocaml/ocaml.h"

#include "base/bitmap.h"

enum { MAX_YOUNG_FIELDS = 256, MAX_UNFINISHED_WORDS = MAX_YOUNG_FIELDS + 1 };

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
	heap_add_space(heap, heap_add_arena(heap, (struct arena){name}), whole.start, whole.end);
	heap_add_free(heap, whole.start, start - whole.start, 1);
	for (uint64_t size; start < whole.end; start += size) {
		size = header_bytes(ocaml_word(ocaml, start));
		if (size > WORD)
			heap_add_block(heap, start, size, WORD);
	}
	return true;
}
