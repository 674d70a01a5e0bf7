#include "heapwalkers/common/slabs.h"

#include <inttypes.h>

/** Of these allocators' deepest calls. To empty a cache, jemalloc puts an array of records on the stack. */
enum { FRAMES_BYTES = 2048 };

bool slabs_add(struct slabs *slabs, uint64_t start, uint64_t block_size, uint64_t count, uint64_t record)
{
	if (count > MAX_SLAB_BLOCKS || (start | block_size) % 8 ||
	    !is_mapped_array(slabs->heap->snapshot, start, count, block_size))
		return false;
	vector_push(&slabs->list, (struct slab){.start = start,
	                                        .end = start + count * block_size,
	                                        .block_size = block_size,
	                                        .record = record});
	return true;
}

void slabs_seal(struct slabs *slabs)
{
	ranges_make_disjoint(&slabs->list);
	vector_each(slab, &slabs->list) {
		slab->first_block = slabs->block_count;
		slabs->block_count += slab_count(slab);
	}
	find_held_values(slabs->heap->snapshot, FRAMES_BYTES, &slabs->held);
	slabs->is_free = bitmap_new(slabs->block_count);
	slabs->is_internal = bitmap_new(slabs->block_count);
}

bool slabs_mark_free(struct slabs *slabs, uint64_t address)
{
	const struct slab *slab = ranges_find(&slabs->list, address);
	return slab_has_block_at(slab, address) && bitmap_claim(slabs->is_free, slab_block_number(slab, address));
}

void slabs_mark_free_in(struct slabs *slabs, const struct slab *slab, uint64_t index)
{
	bitmap_set(slabs->is_free, slab->first_block + index);
}

void slabs_mark_internal(struct slabs *slabs, uint64_t address)
{
	const struct slab *slab = ranges_find(&slabs->list, address);
	if (slab)
		bitmap_set(slabs->is_internal, slab_block_number(slab, address));
}

/** The slab of a block that can be on the list; else NULL. */
static const struct slab *slab_on_list(const struct slabs *slabs, const struct free_list *list, uint64_t block)
{
	const struct slab *slab = list->slab ? list->slab : ranges_find(&slabs->list, block);
	return slab_has_block_at(slab, block) && (!list->block_size || slab->block_size == list->block_size) ? slab
	                                                                                                     : NULL;
}

// A compiler may let free() make a block the head before it writes the block's link. The program's own first word
// then stands in for that, and can lead into blocks that are in use.
static bool is_half_pushed(const struct slabs *slabs, const struct free_list *list)
{
	if (!list->has_length || !is_held(&slabs->held, list->head, list->head + 1))
		return false;
	uint64_t block = list->head, count = 0;
	for (; block && count <= min_u64(list->length, slabs->block_count) && slab_on_list(slabs, list, block);
	     count++)
		block = snapshot_word(slabs->heap->snapshot, block);
	return block || count + 1 < list->length;
}

uint64_t slabs_follow(struct slabs *slabs, struct free_list list)
{
	struct heap *heap = slabs->heap;
	if (is_half_pushed(slabs, &list)) { // the thread has the rest of the list at hand
		heap_add_in_transit(heap, list.head, list.head + 1);
		return list.length;
	}
	struct reader reader = {.snapshot = heap->snapshot};
	uint64_t count = 0;
	for (uint64_t block = list.head, holder = list.holder; block;) {
		const struct slab *slab = slab_on_list(slabs, &list, block);
		if (!slab) {
			if (!heap->snapshot->lost.count)
				journal_problem(heap->journal, PROBLEM_BROKEN_LIST, holder,
				                "this link in %s's %s was overwritten with 0x%" PRIx64,
				                heap->walker->name, list.name, block);
			break;
		}
		if (!bitmap_claim(slabs->is_free, slab_block_number(slab, block))) {
			journal_problem(heap->journal, PROBLEM_DOUBLE_FREE, block,
			                "this block is in %s's %s although it was free already", heap->walker->name,
			                list.name);
			break;
		}
		count++;
		holder = block;
		if (!reader_word(&reader, holder, &block))
			break;
	}
	return count;
}

void slabs_note_mismatch(struct slabs *slabs, uint64_t record)
{
	if (!slabs->mismatches++)
		slabs->first_mismatch = record;
}

static void report_slab(struct slabs *slabs, const struct slab *slab)
{
	uint64_t size = slab->block_size, free_run = 0;
	size_t block = slab->first_block;
	for (uint64_t at = slab->start; at < slab->end; at += size, block++) {
		if (bitmap_get(slabs->is_free, block)) {
			free_run++;
			continue;
		}
		heap_add_free(slabs->heap, at - free_run * size, free_run * size, free_run);
		free_run = 0;
		uint64_t skipped = slabs->skipped ? slabs->skipped[block] : 0;
		if (!bitmap_get(slabs->is_internal, block))
			heap_add_block(slabs->heap, at + skipped, size - skipped, 0);
	}
	heap_add_free(slabs->heap, slab->end - free_run * size, free_run * size, free_run);
}

void slabs_finish(struct slabs *slabs)
{
	struct heap *heap = slabs->heap;
	vector_each(slab, &slabs->list)
		report_slab(slabs, slab);
	// Each thread may have stopped between changing a list and changing its count.
	if (slabs->mismatches > heap->snapshot->threads.count && !heap->snapshot->lost.count)
		journal_problem(heap->journal, PROBLEM_WRONG_TOTAL, slabs->first_mismatch,
		                "%zu of %s's records disagree with the blocks that they describe",
		                slabs->mismatches, heap->walker->name);
	vector_free(&slabs->list);
	vector_free(&slabs->held);
	free(slabs->is_free);
	free(slabs->is_internal);
	free(slabs->skipped);
}
