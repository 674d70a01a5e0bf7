#include "analysis/analysis.h"

static void add_objects(const struct analysis *analysis, struct totals *totals)
{
	const struct heaps *heaps = analysis->heaps;
	uint64_t count = 0, bytes = 0, typed = 0, mapped = 0;
#pragma omp parallel for reduction(+ : count, bytes, typed, mapped) if (heaps->objects.count >= FEWEST_FOR_THREADS)
	for (size_t object = 0; object < heaps->objects.count; object++) {
		uint64_t size = block_size(&heaps->objects, object);
		if (heaps_is_mapping(heaps, object)) {
			mapped += size;
			continue;
		}
		count++;
		bytes += size;
		typed += label_evidence(typing_label(analysis->typing, object)) != EVIDENCE_NONE ? size : 0;
	}
	totals->objects = count;
	totals->heap_bytes = bytes;
	totals->typed_bytes = typed;
	totals->mapped_bytes = mapped;
}

static void add_states(const struct analysis *analysis, struct totals *totals)
{
	const struct ownership *ownership = analysis->ownership;
	totals->by_state[STATE_REACHABLE] = totals->heap_bytes;
	for (uint32_t place = ownership->garbage_start; place < ownership->count; place++) {
		if (heaps_is_mapping(analysis->heaps, ownership->nodes[place]))
			continue;
		uint64_t size = ownership_size(ownership, place);
		totals->by_state[ownership_state(ownership, place)] += size;
		totals->by_state[STATE_REACHABLE] -= size;
	}
}

const struct totals *analysis_totals(struct analysis *analysis)
{
	struct totals *totals = &analysis->totals;
	if (analysis->has_totals)
		return totals;
	analysis->has_totals = true;
	add_objects(analysis, totals);
	add_states(analysis, totals);
	const struct usage *usage = analysis_usage(analysis);
	totals->resident = ranges_overlap(&usage->resident, 0, UINT64_MAX);
	vector_each(arena, &usage->arenas) {
		totals->free_resident += arena->is_pool ? 0 : arena->free.resident;
		totals->trimmable += arena->trimmable.resident;
	}
	return totals;
}
