// Chunks with a mapping of their own. Nothing lists them, and the kernel joins their mappings to their neighbours,
// so all that marks one is its header at the start of a page. Other data can look like that: a JVM's metaspace has
// such pages. malloc's counter shows when we have found too much, and the program points at every true chunk that
// it has not leaked.
#include "heapwalkers/common/search.h"
#include "heapwalkers/glibc/glibc.h"

/** The end of the mapping that begins at `start`, if a mapped chunk lies at `chunk` in it; else 0. */
static uint64_t mapped_chunk_end(struct glibc *glibc, uint64_t start, uint64_t chunk, uint64_t limit)
{
	uint64_t head = chunk_head(glibc, chunk), size = head & ~(uint64_t)CHUNK_FLAGS;
	if ((head & CHUNK_FLAGS) != IS_MAPPED || chunk >= limit || size > limit - chunk ||
	    size < glibc->smallest_chunk || (glibc_word(glibc, chunk) & ~UINT64_C(1)) != chunk - start)
		return 0;
	uint64_t end = align_up(chunk + size, SMALLEST_PAGE), short_by = end - (chunk + size);
	// The mark of huge pages must be plausible, or 1 and a small number would pass, as in a Python int.
	if (glibc_word(glibc, chunk) & 1 && (start | end) % (2 << 20))
		return 0;
	return short_by == 0 || short_by == glibc->header_size ? end : 0; // the latter since 2.43
}

// An aligned block's header lies further in, and the one at the start is stale.
bool glibc_add_mapped_chunk(struct glibc *glibc, uint64_t start, uint64_t limit)
{
	uint64_t chunk = chunk_head(glibc, start) ? start : chunk_align(glibc, start);
	if ((chunk_head(glibc, chunk) & CHUNK_FLAGS) != IS_MAPPED || map_get(&glibc->lookalikes, start))
		return false;
	uint64_t end = mapped_chunk_end(glibc, start, chunk, limit), stale = chunk;
	for (uint64_t alignment = 2 * glibc->alignment; alignment && alignment < limit - start; alignment *= 2) {
		uint64_t inner = align_up(stale + glibc->header_size, alignment) - glibc->header_size;
		inner += inner - stale < glibc->smallest_chunk ? alignment : 0;
		uint64_t inner_end = mapped_chunk_end(glibc, start, inner, limit);
		if (inner_end) {
			chunk = inner;
			end = inner_end;
			break;
		}
	}
	if (!end || end - start > glibc_counted_mapped_bytes(glibc))
		return false;
	vector_push(&glibc->runs,
	            (struct run){.start = start, .end = end, .first_chunk = chunk, .is_mapped = true});
	glibc->mapped_bytes += end - start;
	return true;
}

/** Appends the mapped chunks at whose block no word of memory points, and that no thread is working on. */
static void find_unreferenced(struct glibc *glibc, run_vector *ret)
{
	AUTO_MAP is_candidate = {0};
	vector_each(run, &glibc->runs)
		if (run->is_mapped && !glibc_is_held(glibc, run->start, run->first_chunk + 1))
			map_put(&is_candidate, run->first_chunk + glibc->header_size, true);
	AUTO_MAP is_referenced = {0};
	struct word_cursor word = {.snapshot = glibc->heap->snapshot, .rest = {.start = 0, .end = UINT64_MAX}};
	while (word_cursor_next(&word))
		if (word.value % (2 * glibc->word) == 0 && map_get(&is_candidate, word.value))
			map_put(&is_referenced, word.value, true);
	vector_each(run, &glibc->runs) {
		uint64_t block = run->first_chunk + glibc->header_size;
		if (run->is_mapped && map_get(&is_candidate, block) && !map_get(&is_referenced, block))
			vector_push(ret, *run);
	}
}

/** By how much the mapped chunks exceed malloc's counter, apart from those that threads are mapping or unmapping.
 */
static uint64_t unexplained_excess(struct glibc *glibc)
{
	uint64_t counted = glibc_counted_mapped_bytes(glibc), found = glibc->mapped_bytes;
	vector_each(run, &glibc->runs)
		if (found > counted && run->is_mapped && glibc_is_held(glibc, run->start, run->first_chunk + 1))
			found -= run->end - run->start;
	return found - min_u64(found, counted);
}

bool glibc_reject_lookalikes(struct glibc *glibc)
{
	uint64_t excess = unexplained_excess(glibc), total = 0;
	if (!excess)
		return false;
	run_vector suspects = {0};
	find_unreferenced(glibc, &suspects);
	const struct run *exact = NULL;
	size_t exact_count = 0, rejected = glibc->lookalikes.count;
	vector_each(run, &suspects) {
		total += run->end - run->start;
		exact = run->end - run->start == excess ? run : exact;
		exact_count += run->end - run->start == excess;
	}
	vector_each(run, &suspects) {
		if (total <= excess || (exact_count == 1 && run == exact))
			map_put(&glibc->lookalikes, run->start, true);
		else if (exact_count != 1) // some are leaks, and nothing tells which
			heap_add_in_transit(glibc->heap, run->start, run->end);
	}
	glibc->has_lookalikes |= total > excess && exact_count != 1;
	vector_free(&suspects);
	return glibc->lookalikes.count > rejected;
}
