#include "views/totals.h"

struct totals totals_of(struct analysis *analysis)
{
	const struct ownership *ownership = analysis->ownership;
	const struct heaps *heaps = analysis->heaps;
	const struct usage *usage = analysis_usage(analysis);
	struct totals totals = {ranges_overlap(&usage->resident, 0, UINT64_MAX)};
	for (uint32_t object = 0; object < heaps->objects.count; object++) {
		uint64_t size = block_size(&heaps->objects, object);
		if (heaps_is_mapping(heaps, object)) {
			totals.mapped_bytes += size;
			continue;
		}
		totals.objects++;
		totals.heap_bytes += size;
		totals.typed_bytes +=
			label_evidence(typing_label(analysis->typing, object)) != EVIDENCE_NONE ? size : 0;
	}
	totals.by_state[STATE_REACHABLE] = totals.heap_bytes;
	for (uint32_t place = ownership->garbage_start; place < ownership->count; place++) {
		enum state state = ownership_state(ownership, place);
		uint64_t size =
			heaps_is_mapping(heaps, ownership->nodes[place]) ? 0 : ownership_size(ownership, place);
		totals.by_state[state] += size;
		totals.by_state[STATE_REACHABLE] -= size;
		totals.leaked_objects += state == STATE_LEAKED;
	}
	vector_each(arena, &usage->arenas) {
		totals.free_resident += arena->free.resident;
		totals.trimmable += arena->trimmable.resident;
	}
	return totals;
}

uint64_t totals_live_bytes(const struct totals *totals)
{
	return totals->heap_bytes - totals->by_state[STATE_GARBAGE] + totals->mapped_bytes;
}
