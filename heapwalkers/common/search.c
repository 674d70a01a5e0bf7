#include "heapwalkers/common/search.h"

#include "heap/heaps.h"
#include "heapwalkers/common/module_bytes.h"

static bool next_extent(struct word_cursor *cursor, struct extent *ret)
{
	struct range *rest = &cursor->rest, later = *rest;
	bool is_stored = snapshot_next_stored(cursor->snapshot, &later, ret);
	struct extent in_file = module_file_bytes(cursor->module, rest->start);
	in_file.end = min_u64(in_file.end, is_stored ? ret->start : rest->end);
	if (in_file.start >= in_file.end || ranges_overlap(&cursor->snapshot->lost, in_file.start, in_file.end)) {
		*rest = later;
		return is_stored;
	}
	*ret = in_file;
	rest->start = in_file.end;
	return true;
}

bool word_cursor_refill(struct word_cursor *cursor)
{
	struct extent stored;
	while (next_extent(cursor, &stored)) {
		uint64_t size = cursor->snapshot->word_size, padding = -stored.start % size;
		if (stored.end - stored.start >= padding + size) {
			cursor->stored = (struct extent){.start = stored.start + padding,
			                                 .end = stored.end,
			                                 .bytes = stored.bytes + padding};
			return true;
		}
	}
	return false;
}

void visit_blocks_of_size(const struct snapshot *snapshot, const struct blocks *blocks, uint64_t least,
                          uint64_t most, void (*visit)(void *context, struct range block), void *context)
{
	enum { AT_ONCE = 64, FETCHED_BYTES = 2 * CACHE_LINE };
	for (size_t index = 0; index < blocks->count;) {
		struct range found[AT_ONCE];
		struct extent stored[AT_ONCE];
		size_t count = 0, stored_count = 0;
		for (; count < AT_ONCE && (index = blocks_next_of_size(blocks, index, least, most)) < blocks->count;
		     index++) {
			found[count] = (struct range){block_start(blocks, index), block_end(blocks, index)};
			struct range head = {found[count].start, found[count].start + FETCHED_BYTES};
			stored_count += snapshot_next_stored(snapshot, &head, &stored[stored_count]);
			count++;
		}
		for (size_t i = 0; i < stored_count; i++)
			fetch_bytes(stored[i].bytes, stored[i].end - stored[i].start);
		for (size_t i = 0; i < count; i++)
			visit(context, found[i]);
	}
}

struct range module_statics(const struct module *module)
{
	struct range hull = {0};
	vector_each(segment, &module->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		uint64_t start = module->bias + segment->p_vaddr;
		hull.start = hull.end ? min_u64(hull.start, start) : start;
		hull.end = max_u64(hull.end, start + segment->p_memsz);
	}
	return hull;
}

bool next_aligned_address(const struct snapshot *snapshot, struct range *rest, uint64_t alignment, uint64_t *ret)
{
	for (struct extent stored; snapshot_next_stored(snapshot, rest, &stored);) {
		uint64_t padding = -stored.start % alignment;
		if (padding < stored.end - stored.start) {
			*ret = stored.start + padding;
			rest->start = *ret + 1;
			return true;
		}
	}
	return false;
}

void find_aligned_addresses(const struct snapshot *snapshot, uint64_t alignment, u64_vector *ret)
{
	vector_each(mapping, &snapshot->mappings) {
		struct range rest = {mapping->start, mapping->end};
		if (mapping_is_file(mapping) && !mapping_is_shared_memory(mapping))
			continue;
		for (uint64_t at; next_aligned_address(snapshot, &rest, alignment, &at);)
			vector_push(ret, at);
	}
}

void find_unclaimed_memory(const struct heap *heap, range_vector *ret)
{
	range_vector claimed = {0};
	vector_each(earlier, &heap->all->list)
		vector_each(space, &(*earlier)->spaces)
			ranges_append(&claimed, space->start, space->end);
	ranges_merge(&claimed);
	vector_each(mapping, &heap->snapshot->mappings) {
		struct range rest = {mapping->start, mapping->end}, gap;
		if (mapping->flags & MAPPING_WRITE && !mapping_is_file(mapping))
			while (ranges_next_gap(&claimed, &rest, &gap))
				vector_push(ret, gap);
	}
	vector_free(&claimed);
}

bool is_mapped_array(const struct snapshot *snapshot, uint64_t start, uint64_t count, uint64_t size)
{
	uint64_t bytes;
	return !__builtin_mul_overflow(count, size, &bytes) && start + bytes > start &&
	       snapshot_is_mapped(snapshot, start, start + bytes);
}

void warn_of_unknown_build(struct heap *heap, const char *known_builds)
{
	journal_blind_spot(
		heap->journal, BLIND_SPOT_HEAP,
		"the process has a version or build of %s that heapinspect cannot walk: its blocks are not "
		"listed, and their memory shows as heap `mmap`; run the program on %s",
		heap->walker->name, known_builds);
}
