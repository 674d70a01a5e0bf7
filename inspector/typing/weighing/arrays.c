// Weighing arrays, text, raw bytes and tails.
#include "typing/weighing/judged.h"

#include <math.h>

enum {
	LONGEST_LEAD = 64 << 10, // bytes before an array that is shorter than they are
	ARENA_FACTOR = 8,        // a payload so many times its struct
	RAW_WORDS_READ = 32,
	SHORT_TEXT = 8,
	MOST_NEVER_SET = 3,            // members of an element that is in use
	FEWEST_BUCKETS = 64,           // heads of lists
	LARGEST_STRUCT_AS_BYTES = 512, // a larger block of bytes with pointers in it may be an arena
};

// A match says less where the allocator rounds to whole pages.
void weigh_rarity_of_size(struct judged *judged)
{
	uint64_t range = judged->sample->most - judged->sample->least + 1;
	uint64_t usual = range >= SMALLEST_PAGE ? range / ALLOCATOR_STEP * USUAL_SIZE : USUAL_SIZE;
	score_add_share(&judged->score, WEIGHT_SIZE_DOUBLING,
	                fmaxf(log2f((float)judged->candidate->type->size / (float)usual), 0));
}

static bool repeats_the_last(const struct sample *sample, uint64_t offset, uint64_t size)
{
	return sample->bytes && offset >= size &&
	       !memcmp(sample->bytes + offset - size, sample->bytes + offset, size);
}

/** Elements that may be unused. The first that is impossible ends those in use. */
static void weigh_elements(struct judged *judged, struct type *type, uint64_t offset, unsigned most)
{
	struct sample *sample = judged->sample;
	float for_numbers = weight_bits(WEIGHT_MOST_FOR_PLAIN_ELEMENTS); // any tail has numbers and addresses too
	for (unsigned i = 0; i < most && offset + type->size <= sample->most; i++, offset += type->size) {
		struct score element = weigh_members(judged->weigher, type, sample, offset, sample->most);
		bool is_slack = offset >= sample->least;
		if (element.bits <= weight_bits(WEIGHT_ELEMENT_FAILS) || element.impossible > MOST_NEVER_SET) {
			judged_add(judged, is_slack ? WEIGHT_NONE : WEIGHT_ELEMENT_FAILS);
			return;
		}
		if (element.bits < 0 && repeats_the_last(sample, offset, type->size))
			continue; // the empty slots of a table all hold one mark, such as -1
		if (!is_slack || element.bits >= weight_bits(WEIGHT_STRONG)) {
			if (element.bits > 0 && weight_bits(element.reason) <= weight_bits(WEIGHT_POINTER)) {
				element.bits = fminf(element.bits, for_numbers);
				for_numbers -= element.bits;
			}
			judged->score.bits += element.bits * (judged->is_declared ? 1 : 0.5F);
			judged->score.reason = weight_max(judged->score.reason, element.reason);
		}
	}
}

/** Where nothing says that it is an array, at least two elements must match, and all count alike. */
static void weigh_undeclared_elements(struct judged *judged)
{
	struct sample *sample = judged->sample;
	struct type *type = judged->candidate->type;
	struct score sum = {0};
	unsigned telling = 0, matching = 0;
	uint64_t offset = judged->candidate->offset;
	for (unsigned i = 0; i < ELEMENTS_WEIGHED && offset + type->size <= sample->most && offset < sample->least;
	     i++, offset += type->size) {
		if (type->kind == TYPE_POINTER && !sample_number(sample, offset, type->size)) // a sparse table
			offset = sample_next_pointer(sample, offset);
		struct score element = weigh_members(judged->weigher, type, sample, offset, sample->most);
		telling += element.bits != 0;
		matching += element.bits > 0;
		element.objections = i ? 0 : element.objections;
		score_merge(&sum, element);
	}
	sum.bits = matching < 2 ? fminf(sum.bits, 0) : (1 + log2f((float)matching)) * sum.bits / (float)telling;
	score_merge(&judged->score, sum);
	judged_add(judged, WEIGHT_UNDECLARED_ARRAY);
}

static bool is_raw(struct sample *sample)
{
	unsigned words = 0, structured = 0, word_size = sample->graph->word_size;
	for (uint64_t at = sample->start;
	     words < RAW_WORDS_READ && at + word_size <= sample->most && (at < sample->least || words < 2);
	     at += word_size, words++) {
		enum word_kind kind = sample_word(sample, at).kind;
		structured += kind != WORD_OTHER && kind != WORD_TEXT;
	}
	return 4 * structured <= words;
}

static void weigh_text(struct judged *judged)
{
	struct sample *sample = judged->sample;
	uint64_t start = judged->candidate->offset, length = sample_text_at(sample, start);
	bool has_pointers = sample_has_pointers(sample, start, sample->least);
	if (!length && judged->subject->fact_count &&
	    !has_pointers) { // a short header, such as its length, may come first
		uint64_t offset = judged->subject->facts[0].offset;
		bool is_header = offset > start && offset - start <= LONGEST_HEADER / 2;
		if (is_header && (judged->is_named || offset % sample->graph->word_size))
			length = sample_text_at(sample, start = offset);
	}
	bool is_long_enough = length > SHORTEST_TEXT || !graph_has_pointers(sample->graph, sample->object);
	if (sample_text_fills(sample, start, length) && is_long_enough)
		judged_add(judged, start == judged->candidate->offset ? WEIGHT_TEXT_FILLS : WEIGHT_TEXT_BEGINS);
	else if (length >= (judged->is_named ? SHORTEST_TEXT : SHORT_TEXT) && (judged->is_named || !has_pointers))
		judged_add(judged, WEIGHT_TEXT_BEGINS);
	else if (length && sample->least <= start + length + 1 && (is_long_enough || judged->is_named))
		judged_add(judged, length > 1 ? WEIGHT_TEXT_OF_TWO : WEIGHT_TEXT_OF_ONE);
	else if (length >= SHORTEST_TEXT && !judged->is_named &&
	         sample_least_with_spare(sample) <= start + length + 1)
		judged_add(judged, WEIGHT_TEXT_WITH_SPARE);
	else if (sample->most <= LARGEST_STRUCT_AS_BYTES &&
	         fact_store_sees_owner(judged->weigher->facts, sample, start, sample->most))
		judged_add(judged, WEIGHT_OWNER_IN_BYTES);
	else if (length && judged->is_named)
		judged_add(judged, WEIGHT_TEXT_OF_ONE);
	else if (has_pointers)
		judged_add(judged, WEIGHT_POINTERS_IN_BYTES);
}

void weigh_bytes(struct judged *judged)
{
	struct sample *sample = judged->sample;
	const struct subject *subject = judged->subject;
	if (judged->is_named || judged->candidate->type != judged->catalog->types->byte_type) {
		weigh_text(judged);
		if (!judged->is_named && (judged->score.bits <= 0 || !subject->fact_count))
			return;
	} else if (!subject->fact_count || subject->facts[0].offset != sample->start ||
	           sample_text_at(sample, sample->start) >= SHORT_TEXT ||
	           sample_has_pointers(sample, sample->start, sample->least) || !is_raw(sample)) {
		return;
	} else {
		judged_add(judged, WEIGHT_RAW_BYTES);
		judged_add(judged, judged->circumstances->has_varied_sizes ? WEIGHT_VARIED_SIZES : WEIGHT_NONE);
	}
	judged_add(judged, !judged->is_named                           ? WEIGHT_NONE
	                   : judged->candidate->offset > sample->start ? WEIGHT_HEADER_OF_SCALARS
	                                                               : WEIGHT_ARRAY);
	weigh_count(judged, count_beside(sample, subject->facts, judged->candidate->offset, 1), 1);
}

/** Pointers that lead to other things among the elements, or to an element before the first. */
static void weigh_intruders(struct judged *judged)
{
	const struct candidate *array = judged->candidate;
	const struct subject *subject = judged->subject;
	unsigned count = 0;
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++) {
		if (fact->claim != CLAIM_DECLARED || !type_is_record(fact->type) || fact->offset == array->offset)
			continue;
		bool intrudes = fact->offset < array->offset
		                        ? fact->type == array->type
		                        : judged_relation(judged, fact, fact->type) == RELATION_OTHER;
		count += intrudes;
		judged_add(judged, intrudes && fact->offset < judged->sample->most / 2 ? WEIGHT_ARRAY_INTERRUPTED
		                                                                       : WEIGHT_NONE);
	}
	judged_add(judged, count > 1 && type_is_record(array->type) ? WEIGHT_ARRAY_IS_ARENA : WEIGHT_NONE);
}

/**
 * Whether the array begins after more than a header only so that one pointer meets a member. Any large struct that
 * has such a member can be moved to fit so. A pointer to that member in another element would bear it out.
 */
static bool is_moved_to_fit(const struct judged *judged)
{
	const struct candidate *array = judged->candidate;
	if (judged->is_named || array->offset <= judged->sample->start + LONGEST_HEADER)
		return false;
	const struct fact *facts = judged->subject->facts, *end = facts + judged->subject->fact_count;
	for (const struct fact *one = facts; one < end; one++)
		for (const struct fact *other = facts; other < end; other++)
			if (one->offset >= array->offset && other->offset > one->offset &&
			    (other->offset - one->offset) % array->type->size == 0)
				return false;
	return true;
}

void weigh_array(struct judged *judged)
{
	struct sample *sample = judged->sample;
	struct type *type = judged->candidate->type;
	uint64_t offset = judged->candidate->offset, size = type->size, capacity = (sample->most - offset) / size;
	uint64_t end = offset + capacity * size, count = count_in_header(sample, offset, size);
	for (unsigned i = 0; i < judged->subject->fact_count; i++)
		if (judged->subject->facts[i].offset == offset)
			count = max_u64(count, count_beside(sample, &judged->subject->facts[i], offset, size));
	weigh_count(judged, count, size);
	if (capacity < 2 && end >= sample->least) {
		judged_add(judged, WEIGHT_SIZE_FITS);
		judged_add(judged, WEIGHT_ARRAY_OF_ONE);
		weigh_rarity_of_size(judged);
	} else if (capacity < 2 || end < sample_least_with_spare(sample)) {
		judged_add(judged, WEIGHT_ARRAY_MISFIT);
	} else {
		judged_add(judged, WEIGHT_ARRAY);
		if (end >= sample->least)
			score_add_share(&judged->score, WEIGHT_ARRAY_DOUBLING,
			                fmaxf(log2f((float)size / ALLOCATOR_STEP), 0));
	}
	bool is_base = type_is_record(type) && catalog_is_base(judged->catalog, type) &&
	               !habits_know_arrays(judged->weigher->habits, type);
	bool is_node = (judged->outline->is_recursive || is_base) &&
	               !(judged->outline->is_link && capacity >= FEWEST_BUCKETS);
	if (is_node || judged->outline->is_tail_open)
		judged_add(judged, WEIGHT_ARRAY_OF_NODES);
	weigh_intruders(judged);
	judged_add(judged, offset > LONGEST_LEAD && offset > capacity * size ? WEIGHT_ARRAY_FAR_IN : WEIGHT_NONE);
	judged_add(judged, !count && is_moved_to_fit(judged) ? WEIGHT_ARRAY_MOVED_TO_FIT : WEIGHT_NONE);
	if (!judged->is_declared || (!judged->is_named && judged->subject->fact_count < 2)) {
		weigh_undeclared_elements(judged);
		return;
	}
	// The element that a pointer points at is sure to be in use.
	uint64_t first = offset;
	if (judged->subject->fact_count && judged->subject->facts[0].offset >= offset + size &&
	    judged->subject->facts[0].offset < end)
		first += (judged->subject->facts[0].offset - offset) / size * size;
	struct score element = weigh_members(judged->weigher, type, sample, first, sample->most);
	if (count > 1 && element.bits < weight_bits(WEIGHT_ELEMENT_FAILS))
		element =
			(struct score){.bits = weight_bits(WEIGHT_ELEMENT_FAILS), .objections = element.objections};
	score_merge(&judged->score, element);
	uint64_t others = first + size < end && first > offset ? first + size
	                  : first > offset                     ? offset
	                                                       : offset + size;
	if (element.bits > weight_bits(WEIGHT_ELEMENT_FAILS))
		weigh_elements(judged, type, others, ELEMENTS_WEIGHED - 1);
}

void weigh_tail_bytes(struct judged *judged, uint64_t offset, bool is_declared_text)
{
	struct sample *sample = judged->sample;
	uint64_t length = sample_text_at(sample, offset);
	weigh_count(judged, count_in_members(judged, offset, 1), 1);
	if (length >= SHORT_TEXT || sample_text_fills(sample, offset, length))
		judged_add(judged, WEIGHT_TEXT_TAIL);
	else if (!length && is_declared_text && offset + ALLOCATOR_STEP < sample->most && !judged->is_named)
		judged_add(judged, WEIGHT_TEXT_IS_MISSING);
	if (!length && sample_has_pointers(sample, offset, sample->least)) {
		bool is_vast = sample->most > ARENA_FACTOR * max_u64(judged->candidate->type->size, USUAL_SIZE);
		judged_add(judged, is_vast && !is_declared_text && !judged->outline->is_recursive
		                           ? WEIGHT_PAYLOAD_IS_ARENA
		                   : judged->is_named ? WEIGHT_NONE
		                                      : WEIGHT_POINTERS_IN_BYTES);
	}
}

void weigh_tail(struct judged *judged)
{
	struct type *element = judged->outline->tail_element;
	uint64_t offset = judged->candidate->offset + judged->outline->tail_offset;
	if (element->kind == TYPE_CHAR) {
		weigh_tail_bytes(judged, offset, true);
		return;
	}
	weigh_count(judged, count_in_members(judged, offset, element->size), element->size);
	weigh_elements(judged, element, offset, ELEMENTS_WEIGHED);
}
