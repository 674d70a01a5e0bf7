// Numbers that give the length of an array or a tail. They are found by their values, never by their names.
#include "typing/weighing/judged.h"

enum {
	NEIGHBOURHOOD = 32, // bytes on each side of a pointer, in which its count may be
	FEW_ELEMENTS = 3,   // so small a number is often there by chance
};

static bool counts_elements(const struct sample *sample, uint64_t offset, uint64_t size, uint64_t count)
{
	// Characters, and pointers, often have a last one that is not counted.
	return count && count <= sample->most && offset + count * size <= sample->most &&
	       offset + count * size + (size == 1) >= sample->least;
}

uint64_t count_beside(const struct sample *sample, const struct fact *fact, uint64_t offset, uint64_t size)
{
	const struct graph *graph = sample->graph;
	uint64_t from = fact->holder_offset - min_u64(fact->holder_offset, NEIGHBOURHOOD), best = 0;
	uint8_t bytes[2 * NEIGHBOURHOOD + sizeof(uint64_t)] = {0};
	uint64_t span = fact->holder == NO_NODE ? 0 : graph_span(graph, fact->holder);
	if (from >= span || !graph_read(graph, fact->holder, from, bytes, min_u64(span - from, sizeof bytes)))
		return 0;
	for (uint64_t at = from; at <= fact->holder_offset + NEIGHBOURHOOD && at + sizeof(uint32_t) <= span;
	     at += sizeof(uint32_t)) {
		uint64_t number = load_number(bytes + (at - from), sizeof(uint32_t));
		uint64_t to_end = load_number(bytes + (at - from), graph->word_size) - sample->address - offset;
		uint64_t counts[] = {number, low_bits(number, 16), number >> 16,
		                     to_end > sample->most || to_end % size ? 0 : to_end / size};
		for (size_t i = 0; i < LENGTH(counts); i++)
			if (counts_elements(sample, offset, size, counts[i]) &&
			    (i == 0 || i == 3 || number <= 0xfffffff))
				best = max_u64(best, counts[i]);
	}
	return best;
}

uint64_t count_in_header(const struct sample *sample, uint64_t offset, uint64_t size)
{
	uint64_t best = 0;
	for (uint64_t at = max_u64(sample->start, offset - min_u64(offset, LONGEST_HEADER));
	     at + sizeof(uint32_t) <= offset; at += sizeof(uint32_t)) {
		uint64_t count = sample_number(sample, at, sizeof(uint32_t));
		best = counts_elements(sample, offset, size, count) ? max_u64(best, count) : best;
	}
	return best;
}

// A program often adds the tail to the struct's padded size.
uint64_t count_in_members(const struct judged *judged, uint64_t offset, uint64_t size)
{
	const struct outline *outline = judged->outline;
	uint64_t padded = judged->candidate->offset +
	                  min_u64(judged->candidate->type->size, offset + ALLOCATOR_STEP),
		 best = 0;
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++) {
		uint64_t count =
			slot_is_number(slot) ? slot_value(slot, judged->sample, judged->candidate->offset) : 0;
		if (slot->type->kind != TYPE_ENUM && (counts_elements(judged->sample, offset, size, count) ||
		                                      counts_elements(judged->sample, padded, size, count)))
			best = max_u64(best, count);
	}
	return best;
}

void weigh_count(struct judged *judged, uint64_t count, uint64_t size)
{
	if (count && count * size > ALLOCATOR_STEP + (size == 1) * ALLOCATOR_STEP)
		judged_add(judged, count > FEW_ELEMENTS ? WEIGHT_COUNTED : WEIGHT_COUNTED_FEW);
	else if (count)
		score_add_share(&judged->score, WEIGHT_COUNTED_FEW, count > 1 ? 1 : 0.25F);
}
