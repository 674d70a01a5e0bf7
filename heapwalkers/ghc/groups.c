// Megablocks, and the groups of blocks in them.
#include "heapwalkers/ghc/ghc.h"

#define FREE_GROUP UINT64_MAX            // in a descriptor's `free`
#define LARGEST_HEAP (UINT64_C(1) << 40) // what the runtime reserves

static uint64_t descriptor_of(uint64_t block)
{
	return align_down(block, MEGABLOCK) + block % MEGABLOCK / BLOCK * DESCRIPTOR_SIZE;
}

static uint64_t first_block(uint64_t megablock)
{
	return megablock + MEGABLOCK / BLOCK * DESCRIPTOR_SIZE;
}

// Each descriptor begins with the address of its block. With 32-bit words it is half the size, and we look for
// those too, to be able to say that the heap is there.
static bool has_descriptors(const struct snapshot *snapshot, uint64_t megablock)
{
	uint64_t size = DESCRIPTOR_SIZE / WORD * snapshot->word_size, first = MEGABLOCK / BLOCK * size / BLOCK;
	for (uint64_t block = first; block < first + 3; block++)
		if (snapshot_word(snapshot, megablock + block * size) != megablock + block * BLOCK)
			return false;
	return true;
}

static bool is_whole_megablocks(const struct mapping *mapping)
{
	return (mapping->start | mapping->end) % MEGABLOCK == 0 && !mapping_is_file(mapping);
}

static bool holds_descriptors(const struct snapshot *snapshot, struct range rest)
{
	for (uint64_t at; next_aligned_address(snapshot, &rest, MEGABLOCK, &at);)
		if (has_descriptors(snapshot, at))
			return true;
	return false;
}

bool ghc_find_megablocks(struct ghc *ghc)
{
	const struct snapshot *snapshot = ghc->heap->snapshot;
	const mapping_vector *mappings = &snapshot->mappings;
	for (size_t i = 0; i < mappings->count;) {
		struct range used = {mappings->items[i].start, mappings->items[i].start};
		size_t first = i;
		for (uint64_t end = used.start; i < mappings->count && mappings->items[i].start == end &&
		                                is_whole_megablocks(&mappings->items[i]);
		     i++) {
			end = mappings->items[i].end;
			if (mappings->items[i].flags & MAPPING_WRITE)
				used.end = end;
		}
		i += i == first;
		if (used.end - used.start <= LARGEST_HEAP && holds_descriptors(snapshot, used)) {
			ghc->megablocks = used;
			return true;
		}
	}
	return false;
}

static bool read_group(struct ghc *ghc, uint64_t block, struct group *ret)
{
	uint64_t descriptor = descriptor_of(block), megablock_end = align_up(block, MEGABLOCK);
	uint64_t size = (uint32_t)ghc_word(ghc, descriptor + DESCRIPTOR_BLOCKS) * BLOCK;
	uint64_t used_end = ghc_word(ghc, descriptor + DESCRIPTOR_FREE);
	uint64_t numbers = ghc_word(ghc, descriptor + DESCRIPTOR_NUMBERS);
	bool is_first = block == first_block(megablock_end - MEGABLOCK);
	if (ghc_word(ghc, descriptor + DESCRIPTOR_START) != block || !size)
		return false;
	if (used_end == FREE_GROUP) {
		// A free megablock's count may be from before its neighbours were used again.
		*ret = (struct group){.start = block,
		                      .end = min_u64(block + size, megablock_end),
		                      .used_end = block,
		                      .is_free = true};
		return true;
	}
	if (size > (is_first ? ghc->megablocks.end : megablock_end) - block)
		return false;
	used_end = untag(min_u64(max_u64(used_end, block), block + size));
	*ret = (struct group){.start = block,
	                      .end = block + size,
	                      .used_end = used_end,
	                      .generation = ghc_word(ghc, descriptor + DESCRIPTOR_GENERATION),
	                      .generation_number = numbers,
	                      .flags = numbers >> 48};
	return true;
}

// Returns where the next megablock with descriptors of its own can begin.
static uint64_t read_megablock(struct ghc *ghc, uint64_t megablock)
{
	uint64_t block = first_block(megablock), end = megablock + MEGABLOCK;
	for (struct group group; block < end && read_group(ghc, block, &group); block = group.end)
		vector_push(&ghc->groups, group);
	if (block == first_block(megablock)) // it was the inside of a large object, or its pages are gone
		vector_push(&ghc->groups,
		            (struct group){.start = megablock, .end = end, .used_end = megablock, .is_free = true});
	else if (block < end)
		journal_problem(
			ghc->heap->journal, PROBLEM_DAMAGED_RECORD, block,
			"this Haskell block's descriptor is damaged, so the rest of its megablock is left out");
	return align_up(block, MEGABLOCK);
}

void ghc_read_groups(struct ghc *ghc)
{
	for (uint64_t at = ghc->megablocks.start; at < ghc->megablocks.end;)
		at = read_megablock(ghc, at);
	ghc->groups_end = ghc->megablocks.start;
	vector_each(group, &ghc->groups)
		if (!group->is_free)
			ghc->groups_end = group->end;
	ghc->group_of = NEW_ARRAY(uint32_t, (ghc->groups_end - ghc->megablocks.start) / BLOCK + 1);
	vector_each(group, &ghc->groups)
		for (uint64_t block = group->start; !group->is_free && block < group->end; block += BLOCK)
			ghc->group_of[(block - ghc->megablocks.start) / BLOCK] = group - ghc->groups.items + 1;
}

// A collection leaves their descriptors as they were, and each is reset only when its turn comes.
void ghc_empty_nursery_after(struct ghc *ghc, uint64_t descriptor)
{
	for (;;) {
		descriptor = ghc_word(ghc, descriptor + DESCRIPTOR_LINK);
		struct group *group = ghc_group_at(ghc, ghc_word(ghc, descriptor + DESCRIPTOR_START));
		if (!group || group->is_free || group->generation_number)
			return;
		group->used_end = group->start;
		group->is_free = true;
	}
}
