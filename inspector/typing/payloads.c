// What follows a struct in a block that is larger than it, when the struct declares no array there.
#include "base/files.h"
#include "typing/bytes.h"
#include "typing/match.h"

enum { ELEMENTS_CHECKED = 4 };

/** Whether a pointer of the value at the offset leads to just after that value. */
static bool points_past_itself(const struct typer *typer, const struct step *step, struct range value,
                               uint32_t object)
{
	const struct graph *graph = typer->graph;
	uint64_t depth = graph_word(graph, object, value.start + step->offset) - graph->objects->starts[object];
	return depth >= value.end && depth < min_u64(value.end + LONGEST_PAYLOAD_GAP, graph_span(graph, object));
}

bool typer_points_at_payload(struct typer *typer, struct type *type, uint32_t object, uint64_t offset)
{
	struct range first = {offset, offset + type->size}, second = {first.end, first.end + type->size};
	vector_each(step, &layout_of(typer->typing->values, type)->steps)
		if (step->kind == STEP_POINTER && step->type != type &&
		    points_past_itself(typer, step, first, object) &&
		    !points_past_itself(typer, step, second, object))
			return true;
	return false;
}

bool typer_has_payload(struct typer *typer, struct type *type, uint32_t object, uint64_t offset)
{
	const struct graph *graph = typer->graph;
	return typer_points_at_payload(typer, type, object, offset) ||
	       (bytes_are_only_text(graph, object, offset + type->size) && !bytes_are_text(graph, object, offset));
}

bool typer_repeats(struct typer *typer, struct type *type, uint32_t object, uint64_t offset)
{
	uint64_t count = min_u64(typer_room(typer, object, offset).most / type->size, ELEMENTS_CHECKED);
	struct match first = match_one(typer, type, object, offset);
	for (uint64_t i = 1; i < count; i++) {
		struct sample sample;
		sample_read(typer, object, offset + i * type->size, type->size, &sample);
		struct match next = match_samples(typer, type, &sample, 1, 0);
		if (bytes_are_zero(sample.bytes, sample.size) || next.bits >= STRONG_BITS)
			return true;
		if (next.contradictions || next.bits < 0 || (first.bits >= 3 && next.bits < 1))
			return false;
	}
	return true;
}
