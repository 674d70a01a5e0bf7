// A tag is whatever lets the targets be described in fewer bits. Each example's outcome is predicted from the
// earlier examples that had the same value, and the surprises are added up. A counter or a hash has a new value
// nearly every time, so it predicts nothing, and no name or list of exceptions is needed to rule it out.
#include "typing/facts/tags.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

enum {
	MAX_VALUES = 64,
	MAX_OUTCOMES = 64,
	OUTCOME_WORDS = 8,
	NARROWEST_TAG = 2,
	WIDEST_PART = 8,
	SHORTEST_WORD = 2
};

/** In bits over all examples: what a tag must save, and the head starts of an enum and of a whole member. */
enum { LEAST_SAVING = 12, ENUM_HEAD_START = 11, WHOLE_HEAD_START = 2, COST_OF_VALUE = 2 };

/** A line number or a length may predict a little more than an enum, which is still the likelier tag. */
enum { ENUM_FACTOR = 3 };

struct tag_example tag_example_of(struct subject *subject)
{
	struct sample *sample = &subject->sample;
	const struct fact *fact = subject->facts;
	uint64_t outcome = sample->most, word_size = sample->graph->word_size;
	for (uint64_t i = 0, at = align_down(fact->offset, word_size); i < OUTCOME_WORDS; i++, at += word_size) {
		struct word word = sample_word(sample, at);
		if (word.kind == WORD_TEXT) { // text has any length
			outcome = i;
			break;
		}
		outcome = outcome << 2 ^ (word_is_pointer(word) | (word.kind == WORD_REAL) << 1);
	}
	struct tag_example example = fact_example(sample->object, fact);
	example.outcome = outcome;
	return example;
}

uint64_t tag_read(const struct graph *graph, const struct tag_bits *tag, const struct tag_example *example)
{
	uint32_t node = tag->is_in_target ? example->object : example->holder;
	if (!tag->type || node == NO_NODE)
		return 0;
	uint64_t offset = (tag->is_in_target ? example->offset : example->holder_offset) + tag->offset;
	return low_bits(graph_number(graph, node, offset, (tag->shift + tag->width + 7U) / 8) >> tag->shift,
	                tag->width);
}

/** The value's place in the list, to which it is added if need be. All that find no room share the last. */
static unsigned number_of(uint64_t value, uint64_t *list, unsigned *count, unsigned capacity)
{
	unsigned at = 0;
	while (at < *count && list[at] != value)
		at++;
	if (at == *count && at < capacity)
		list[(*count)++] = value;
	return at < capacity ? at : capacity - 1;
}

struct search {
	size_t count;
	uint8_t *outcomes; // by example
	float shares[MAX_OUTCOMES];
	uint64_t *numbers; // by example: the member that is being tried
	struct tag_bits best;
	float best_saving;
	// Bits that save no more than this may only tell containers apart, as those of a hash do.
	float saving_by_source;
};

/** The bits that are saved by knowing that part of the numbers. */
static float measure(const struct search *search, unsigned shift, unsigned width, unsigned *ret_values)
{
	float saving = 0;
	uint64_t values[MAX_VALUES];
	uint16_t totals[MAX_VALUES] = {0}, together[MAX_VALUES][MAX_OUTCOMES] = {0};
	unsigned value_count = 0;
	for (size_t i = 0; i < search->count; i++) {
		unsigned value =
			number_of(low_bits(search->numbers[i] >> shift, width), values, &value_count, MAX_VALUES);
		unsigned outcome = search->outcomes[i];
		float share = search->shares[outcome];
		saving += log2f(((float)together[value][outcome]++ + share) / ((float)totals[value]++ + 1) / share);
	}
	*ret_values = value_count;
	return saving;
}

static void try_bits(struct search *search, struct tag_bits member, unsigned shift, unsigned width,
                     float head_start)
{
	unsigned value_count;
	float saving = measure(search, shift, width, &value_count) + head_start;
	if (member.type->kind == TYPE_ENUM)
		saving = fmaxf(saving, ENUM_FACTOR * saving) + ENUM_HEAD_START;
	else if (width == member.width || saving > search->saving_by_source)
		saving -= (float)(value_count * COST_OF_VALUE);
	else
		return;
	if (value_count > 1 && saving > search->best_saving) {
		search->best_saving = saving;
		search->best = member;
		search->best.shift += shift;
		search->best.width = width;
	}
}

static void try_member(struct search *search, struct tag_bits member)
{
	uint64_t varying = 0;
	for (size_t i = 0; i < search->count; i++)
		varying |= search->numbers[i] ^ search->numbers[0];
	if (!varying)
		return;
	bool is_enum = member.type->kind == TYPE_ENUM;
	try_bits(search, member, 0, member.width, WHOLE_HEAD_START);
	unsigned low = __builtin_ctzll(varying), high = 64 - __builtin_clzll(varying);
	for (unsigned width = NARROWEST_TAG; !is_enum && width <= WIDEST_PART && width < high - low; width++) {
		try_bits(search, member, low, width, 0);
		try_bits(search, member, high - width, width, 0);
	}
	for (unsigned shift = align_up(low + 1, 8); !is_enum && shift + 8 < high; shift += 8)
		try_bits(search, member, shift, 8, 0);
}

struct tag_bits tag_find(const struct graph *graph, const tag_bits_vector *members,
                         const struct tag_example *examples, size_t count)
{
	AUTO_FREE uint8_t *outcomes = NEW_ARRAY(uint8_t, count + 1);
	AUTO_FREE uint64_t *numbers = NEW_ARRAY(uint64_t, count + 1);
	struct search search = {
		.count = count, .outcomes = outcomes, .numbers = numbers, .best_saving = LEAST_SAVING};
	uint64_t distinct[MAX_OUTCOMES];
	unsigned distinct_count = 0;
	for (size_t i = 0; i < count; i++) {
		outcomes[i] = number_of(examples[i].outcome, distinct, &distinct_count, MAX_OUTCOMES);
		search.shares[outcomes[i]] += 1 / (float)count;
		numbers[i] = examples[i].source;
	}
	search.saving_by_source = measure(&search, 0, 32, &distinct_count) + LEAST_SAVING;
	vector_each(member, members) {
		for (size_t i = 0; i < count; i++)
			numbers[i] = tag_read(graph, member, &examples[i]);
		try_member(&search, *member);
	}
	return search.best;
}

/** Where the last word before `end` begins. */
static size_t last_word(const char *name, size_t end)
{
	size_t start = end ? end - 1 : 0;
	while (start && name[start - 1] != '_' &&
	       !(isupper((unsigned char)name[start]) && islower((unsigned char)name[start - 1])))
		start--;
	return start;
}

char *tag_word(struct type_table *types, struct type *tag, uint64_t value)
{
	const char *name = tag && tag->kind == TYPE_ENUM ? type_enumerator(types, tag, value) : NULL;
	if (!name)
		return NULL;
	size_t end = strlen(name), start = last_word(name, end), sharing = 0;
	vector_each(fellow, &tag->composition.enumerators)
		sharing += ends_with(fellow->name, name + start);
	if (start && 2 * sharing > tag->composition.enumerators.count && sharing > 1) {
		end = start - (name[start - 1] == '_');
		start = last_word(name, end);
	}
	return end - start >= SHORTEST_WORD ? string_format("%.*s", (int)(end - start), name + start) : NULL;
}
