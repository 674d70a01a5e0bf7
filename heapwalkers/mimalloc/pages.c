// From pages to blocks, which is the same in every version.
#include "heapwalkers/mimalloc/mimalloc.h"

bool mimalloc_page_fits(const struct mimalloc_page *page)
{
	return page->block_size && page->block_size % 8 == 0 && page->used <= page->capacity &&
	       page->capacity <= page->reserved && page->reserved && page->first_block >= page->start &&
	       page->first_block < page->end &&
	       page->reserved <= (page->end - page->first_block) / page->block_size;
}

bool mimalloc_page_is_sound(const struct mimalloc_page *page)
{
	if (!mimalloc_page_fits(page))
		return false;
	for (unsigned list = 0; list < PAGE_LISTS; list++) {
		uint64_t offset = page->heads[list] - page->first_block;
		if (page->heads[list] && (offset % page->block_size || offset / page->block_size >= page->capacity))
			return false;
	}
	return true;
}

static struct free_list list_of(const struct slab *slab, const struct mimalloc_page *page, enum page_list list)
{
	return (struct free_list){.name = "free list",
	                          .head = page->heads[list],
	                          .holder = page->record + page->head_offsets[list],
	                          .slab = slab};
}

static void mark_free_blocks(struct slabs *slabs, const struct slab *slab, const struct mimalloc_page *page)
{
	uint64_t found = slabs_follow(slabs, list_of(slab, page, LIST_FREE));
	struct free_list local = list_of(slab, page, LIST_LOCAL);
	local.has_length = page->used + found <= page->capacity;
	local.length = page->capacity - page->used - found;
	if (page->heads[LIST_LOCAL] != page->heads[LIST_FREE]) // else a thread is just moving the list
		found += slabs_follow(slabs, local);
	slabs_follow(slabs, list_of(slab, page, LIST_THREAD));
	// These come last, because a thread puts new blocks on the list before it raises the capacity.
	for (unsigned block = page->capacity; block < page->reserved; block++)
		slabs_mark_free_in(slabs, slab, block);
	slabs_check_count(slabs, slab, page->record, page->capacity - found, page->used);
	slabs_mark_internal(slabs, page->owner); // a heap that the program made is itself a block
}

void mimalloc_walk_pages(struct mimalloc *mimalloc)
{
	struct slabs slabs = {.heap = mimalloc->heap};
	vector_each(page, &mimalloc->pages)
		if (!mimalloc_page_fits(page) || !slabs_add(&slabs, page->first_block, page->block_size,
		                                            page->reserved, page - mimalloc->pages.items))
			slabs_note_mismatch(&slabs, page->record);
	slabs_seal(&slabs);
	vector_each(slab, &slabs.list)
		mark_free_blocks(&slabs, slab, &mimalloc->pages.items[slab->record]);
	vector_each(holder, &mimalloc->delayed_lists)
		slabs_follow(&slabs, (struct free_list){.name = "list of delayed frees",
		                                        .head = snapshot_word(mimalloc->heap->snapshot, *holder),
		                                        .holder = *holder});
	mimalloc_find_aligned(mimalloc, &slabs);
	slabs_finish(&slabs);
}
