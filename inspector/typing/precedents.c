// Precedents: a few objects of each type whose type a declaration gave. Many structs have the same members, but
// a program fills each in its own way, so a group that is filled like a precedent is probably of its type.
#include "typing/match.h"

enum { PRECEDENTS_OF_A_SIZE = 2 };

static const float EXISTS_BITS = 0.5F, SAME_NUMBER_BITS = 0.5F, SAME_STATIC_BITS = 4, SAME_TAG_BITS = 6,
		   MOST_NUMBER_BITS = 2;

void precedents_note(struct typer *typer, struct type *type, uint32_t object, uint64_t offset)
{
	struct type_notes *notes = type_notes_of(typer->typing, type);
	uint32_t size = (uint32_t)block_span(typer->graph->objects, object);
	unsigned alike = 0;
	if (notes->precedent_count == MAX_PRECEDENTS)
		return;
	for (unsigned i = 0; i < notes->precedent_count; i++)
		if (notes->precedents[i].size == size && ++alike == PRECEDENTS_OF_A_SIZE)
			return;
	notes->precedents[notes->precedent_count++] = (struct precedent){object, size, offset};
}

/** The word; for a pointer into the sample's own object, how far in. */
static uint64_t comparable_word(const struct graph *graph, const struct sample *sample, size_t word)
{
	uint64_t value = load_number(sample->bytes + (word << graph->word_shift), graph->word_size);
	bool is_own = sample->kinds[word] == WORD_HEAP && sample->targets[word] == sample->object;
	return is_own ? value - graph->objects->starts[sample->object] - sample->offset : value;
}

static struct match compare(const struct graph *graph, const struct sample *known, const struct sample *samples,
                            size_t count)
{
	struct match match = {0};
	float number_bits = 0;
	for (size_t word = 0; word < known->size >> graph->word_shift; word++) {
		uint64_t value = comparable_word(graph, known, word);
		size_t same = 0, half_same = 0;
		for (const struct sample *sample = samples; value && sample < samples + count; sample++) {
			if (word >= sample->size >> graph->word_shift || sample->kinds[word] != known->kinds[word])
				continue;
			uint64_t other = comparable_word(graph, sample, word);
			same += other == value;
			half_same += ((uint32_t)value && (uint32_t)value == (uint32_t)other) ||
			             (value >> 32 && value >> 32 == other >> 32);
		}
		if (known->kinds[word] == WORD_OTHER) {
			number_bits += 2 * half_same > count ? SAME_NUMBER_BITS : 0;
		} else if (2 * same > count && known->kinds[word] == WORD_HEAP &&
		           known->targets[word] == known->object) {
			match.bits += STRONG_BITS;
			match.is_strong = true;
		} else if (2 * same > count && known->kinds[word] != WORD_HEAP) {
			match.bits += SAME_STATIC_BITS;
		}
	}
	match.bits += EXISTS_BITS + (number_bits < MOST_NUMBER_BITS ? number_bits : MOST_NUMBER_BITS);
	return match;
}

static bool has_same_tag(struct typer *typer, const struct sample *known, const struct sample *sample,
                         const struct tag *tag)
{
	return tag_value(typer->graph, known->object, known->offset, tag) ==
	       tag_value(typer->graph, sample->object, sample->offset, tag);
}

struct match precedents_match(struct typer *typer, struct type *type, const struct tag *tag,
                              const struct sample *samples, size_t count)
{
	const struct type_notes *notes = type_notes_of(typer->typing, type);
	struct match best = {0};
	for (unsigned i = 0; i < notes->precedent_count; i++) {
		struct sample known;
		sample_read(typer, notes->precedents[i].object, notes->precedents[i].offset, type->size, &known);
		struct match match = compare(typer->graph, &known, samples, count);
		match.bits += tag && has_same_tag(typer, &known, samples, tag) ? SAME_TAG_BITS : 0;
		best = match.bits > best.bits ? match : best;
	}
	return best;
}
