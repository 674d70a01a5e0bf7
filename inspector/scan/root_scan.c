// Finding the pointers in a root, for all kinds of roots.
#include "scan/scan.h"

bool scan_word(const struct heaps *heaps, uint64_t value, struct pointer *ret)
{
	if (value - heaps->index.lowest >= heaps->index.breadth)
		return false;
	uint32_t target = heaps_object_at(heaps, value);
	if (target == NO_OBJECT || heaps_is_collected(heaps, target))
		return false;
	bool is_start = value == block_start(&heaps->objects, target);
	*ret = (struct pointer){
		.target = target, .is_start = is_start, .link = scan_link(heaps, value, target, is_start)};
	return true;
}

bool root_scan_next(const struct root_scan *scan, struct range *rest, uint64_t *address, struct pointer *ret)
{
	const struct heaps *heaps = scan->graph->heaps;
	unsigned word = scan->graph->word_size;
	for (struct extent stored; snapshot_next_stored(scan->snapshot, rest, &stored);) {
		for (uint64_t at = align_up(stored.start, word); at >= stored.start && at + word <= stored.end;
		     at += word) {
			if (!scan_word(heaps, load_number(stored.bytes + (at - stored.start), word), ret) ||
			    ranges_find(&heaps->excluded, at))
				continue;
			*address = at;
			rest->start = at + word;
			return true;
		}
	}
	return false;
}

void root_scan_add(struct root_scan *scan, struct draft *draft, uint64_t offset, struct pointer pointer)
{
	if (!draft->number) {
		vector_push(&scan->graph->roots, draft->root);
		draft->number = scan->graph->roots.count;
	}
	pointer.slot = min_u64(offset >> scan->graph->word_shift, LAST_SLOT);
	vector_push(&scan->found, (struct root_pointer){.root = draft->number - 1, .pointer = pointer});
}

void root_scan_memory(struct root_scan *scan, struct draft *draft, struct range range)
{
	struct pointer pointer;
	uint64_t address;
	for (struct range gap; ranges_next_gap(&scan->named, &range, &gap);)
		while (root_scan_next(scan, &gap, &address, &pointer))
			root_scan_add(scan, draft, address - draft->root.address, pointer);
}

void root_scan_bytes(struct root_scan *scan, struct draft *draft)
{
	unsigned word = scan->graph->word_size;
	struct pointer pointer;
	for (uint64_t at = 0; at + word <= draft->root.size; at += word)
		if (scan_word(scan->graph->heaps, load_number(draft->root.bytes + at, word), &pointer))
			root_scan_add(scan, draft, at, pointer);
	if (draft->number)
		scan->graph->roots.items[draft->number - 1].bytes =
			pool_copy(&scan->graph->pool, draft->root.bytes, draft->root.size);
}
