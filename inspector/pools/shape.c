// Chains and tables of large blocks are common, and few are arenas. A queue of buffers has only a few pointers into
// each. A list of large structs has them at the same few offsets in all. A table of files has blocks of any size.
// A slab allocator's values are all of one size, and it frees them singly, so they belong to whoever uses them and
// the slab is best shown as an array. What is left has many values of mixed sizes, in chunks of regular sizes.
//
// One block alone counts only if typed pointers show that it holds values of several types.
#include "pools/shape.h"

enum {
	FEWEST_PLACES = 64, // in the whole group
	FEWEST_PLACES_IN_CHUNK = 12,
	FEWEST_CHUNKS = 3,
	SMALLEST_LONE_CHUNK = 64 << 10,
	CHUNKS_SAMPLED = 8,
	WORDS_SAMPLED = 512,
	GAPS_SAMPLED = 64,
	MOST_OFFSETS_IN_STRUCT = 64,
	WIDEST_ALIGNMENT = 16,
	ODD_ONE_IN = 8, // so many may break a rule that holds
	FEWEST_OF_A_TYPE = 8,
	MOST_COMMON_SIZES = 32,
	LEAST_GROWTH = 3, // from the smallest chunk to the largest
};

const struct chunk *group_described_chunk(const struct chunk_group *group)
{
	const struct chunk *found = NULL;
	for (size_t i = 0; i < group->count; i++)
		if (group->chunks[i]->arena_type && (!found || group->chunks[i]->arena_word < found->arena_word))
			found = group->chunks[i];
	return found;
}

// Memory that glibc hands out again is strewn with the links of its bins. They lead to a header, whose second word
// is a size with the flag that the block before it is in use.
static bool is_bin_link(struct reader *reader, uint64_t value, uint64_t word)
{
	enum { BEFORE_IN_USE = 1, OF_OTHER_ARENA = 4 };
	uint64_t size;
	return value % (2 * word) == 0 && reader_word(reader, value + word, &size) && size > 4 * word &&
	       size <= UINT32_MAX && (size % (2 * word) & ~(uint64_t)OF_OTHER_ARENA) == BEFORE_IN_USE;
}

/** The pointers of a chunk's first words that stay within it. */
static unsigned sample_self_pointers(const struct chunks *chunks, const struct chunk *chunk)
{
	uint64_t start = chunk_start(chunks, chunk), span = chunk_span(chunks, chunk),
		 word = chunks->graph->word_size;
	struct reader reader = {.snapshot = chunks->graph->heaps->snapshot};
	unsigned count = 0;
	for (uint64_t at = 0, value; at < min_u64(span, WORDS_SAMPLED * word); at += word)
		count += reader_word(&reader, start + at, &value) && value - start < span &&
		         !is_bin_link(&reader, value, word);
	return count;
}

static bool chunks_point_into_themselves(const struct chunks *chunks, const struct chunk_group *group)
{
	size_t sampled = 0, pointers = 0;
	for (size_t i = 0; i < group->count; i += group->count / CHUNKS_SAMPLED + 1, sampled++)
		pointers += sample_self_pointers(chunks, group->chunks[i]);
	return pointers >= sampled * FEWEST_PLACES_IN_CHUNK / 2;
}

bool group_is_promising(const struct chunks *chunks, const struct chunk_group *group)
{
	if (group_described_chunk(group))
		return true;
	uint64_t pointers = 0, pointed_into = 0, bytes = 0;
	bool is_indirect = false;
	for (size_t i = 0; i < group->count; i++) {
		pointers += group->chunks[i]->inner_pointers;
		pointed_into += group->chunks[i]->inner_pointers > 1;
		bytes += chunk_span(chunks, group->chunks[i]);
		is_indirect |= group->chunks[i]->is_indirect;
	}
	if (group->count < FEWEST_CHUNKS && bytes < SMALLEST_LONE_CHUNK)
		return false;
	// A list of objects that each have a buffer, and pointers into it, looks like a list of records.
	return (!is_indirect && pointers >= max_u64(FEWEST_PLACES, FEWEST_PLACES_IN_CHUNK * pointed_into / 2)) ||
	       chunks_point_into_themselves(chunks, group);
}

static bool has_grown(uint64_t before, uint64_t size)
{
	uint64_t percent = 100 * size / before;
	return (percent >= 145 && percent <= 155) || (percent >= 190 && percent <= 210);
}

/**
 * Whether most of the bytes are in chunks that have one of a few sizes, or grew from another by a usual factor.
 * Among thousands of blocks of any size each has its equal, but no size has a notable share.
 */
static bool has_regular_sizes(const struct chunks *chunks, const struct chunk_group *group)
{
	AUTO_FREE uint64_t *sizes = NEW_ARRAY(uint64_t, group->count);
	uint64_t regular = 0, all = 0, odd = 0;
	bool is_indirect = false;
	for (size_t i = 0; i < group->count; i++) {
		all += sizes[i] = chunk_span(chunks, group->chunks[i]);
		is_indirect |= group->chunks[i]->is_indirect;
	}
	qsort(sizes, group->count, sizeof *sizes, compare_u64);
	for (size_t first = 0, end = 0; first < group->count; first = end) {
		uint64_t bytes = 0;
		while (end < group->count && sizes[end] - sizes[first] <= WIDEST_ALIGNMENT)
			bytes += sizes[end++];
		bool is_in_series = first ? has_grown(sizes[first - 1], sizes[first])
		                          : end < group->count && has_grown(sizes[0], sizes[end]);
		bool is_common = end - first > 1 && bytes >= all / MOST_COMMON_SIZES;
		regular += is_in_series || is_common ? bytes : 0;
		odd += first && !is_in_series;
	}
	// Any table of objects with buffers has a few neighbours whose sizes happen to fit.
	return regular >= all / 2 && (!is_indirect || odd < group->count / FEWEST_CHUNKS);
}

static bool has_many_places(const struct chunks *chunks, const struct chunk_group *group)
{
	AUTO_MAP offsets = {0};
	uint64_t places = 0, pointed_into = 0;
	for (size_t i = 0; i < group->count; i++) {
		const struct chunk *chunk = group->chunks[i];
		uint64_t span = chunk_span(chunks, chunk), count = 0;
		for (uint64_t at = 0; (at = chunk_next_place(chunks, chunk, at + 1)) < span; count++)
			if (offsets.count <= MOST_OFFSETS_IN_STRUCT)
				map_claim(&offsets, at);
		places += count;
		pointed_into += count > 2; // its record may point at its end and at its free part
	}
	return places >= max_u64(FEWEST_PLACES, FEWEST_PLACES_IN_CHUNK * pointed_into) &&
	       offsets.count > MOST_OFFSETS_IN_STRUCT;
}

static bool fits_stride(const uint64_t *gaps, size_t count, uint64_t stride)
{
	size_t misfits = 0;
	for (size_t i = 0; i < count; i++) // all gaps are multiples of the alignment, which tells nothing
		misfits += stride > WIDEST_ALIGNMENT ? gaps[i] % stride != 0 : gaps[i] != stride;
	return misfits <= count / ODD_ONE_IN;
}

/** Whether the places in the chunk lie at even distances. */
static bool is_slab(const struct chunks *chunks, const struct chunk *chunk, size_t *weight)
{
	uint64_t gaps[GAPS_SAMPLED], span = chunk_span(chunks, chunk), divisor = 0;
	size_t count = 0;
	for (uint64_t at = chunk_next_place(chunks, chunk, 1), next;
	     count < GAPS_SAMPLED && at < span && (next = chunk_next_place(chunks, chunk, at + 1)) < span;
	     at = next) {
		gaps[count++] = next - at;
		divisor = common_divisor(divisor, next - at);
	}
	*weight = count;
	qsort(gaps, count, sizeof *gaps, compare_u64);
	return count && (fits_stride(gaps, count, gaps[count / 2]) ||
	                 fits_stride(gaps, count, gaps[count / ODD_ONE_IN]) || fits_stride(gaps, count, divisor));
}

static bool are_slabs(const struct chunks *chunks, const struct chunk_group *group)
{
	size_t all = 0, in_slabs = 0;
	for (size_t i = 0, weight; i < group->count; i++) {
		in_slabs += is_slab(chunks, group->chunks[i], &weight) ? weight : 0;
		all += weight;
	}
	return in_slabs > all / 2;
}

/** Whether most of the typed values share their chunk with a good many of another type. */
static bool has_mixed_values(const struct chunks *chunks, const struct chunk_group *group)
{
	size_t all = 0, in_mixed = 0;
	for (size_t i = 0; i < group->count; i++) {
		uint64_t start = chunk_start(chunks, group->chunks[i]),
			 end = start + chunk_span(chunks, group->chunks[i]);
		size_t count = 0, changes = 0;
		for (size_t at = ranges_index(&chunks->values, start);
		     at < chunks->values.count && chunks->values.items[at].start < end; at++)
			changes += count++ && chunks->values.items[at].type != chunks->values.items[at - 1].type;
		all += count;
		in_mixed += changes >= FEWEST_OF_A_TYPE ? count : 0;
	}
	return all >= FEWEST_PLACES && in_mixed > all / 2;
}

/** Whether typing has explained most of the chunks as arrays of structs, whose members the pointers lead to. */
static bool are_arrays(const struct chunks *chunks, const struct chunk_group *group)
{
	size_t arrays = 0;
	for (size_t i = 0; i < group->count; i++) {
		const struct label *label = typing_label(chunks->typing, group->chunks[i]->object);
		arrays += label->name && label->form == FORM_ARRAY && type_is_record(label->type);
	}
	return arrays > group->count / 2;
}

// A bump allocator may hold values of one type only. A slab keeps no record at its end, and does not grow.
static bool grows_with_trailers(const struct chunks *chunks, const struct chunk_group *group)
{
	uint64_t least = UINT64_MAX, most = 0;
	for (size_t i = 0; i < group->count; i++) {
		if (!group->chunks[i]->record.start)
			return false;
		least = min_u64(least, chunk_span(chunks, group->chunks[i]));
		most = max_u64(most, chunk_span(chunks, group->chunks[i]));
	}
	return most / least >= LEAST_GROWTH;
}

bool group_is_arena(const struct chunks *chunks, const struct chunk_group *group)
{
	if (group_described_chunk(group))
		return true;
	if (!has_many_places(chunks, group))
		return false;
	if (has_mixed_values(chunks, group))
		return true;
	return group->count >= FEWEST_CHUNKS && has_regular_sizes(chunks, group) &&
	       (grows_with_trailers(chunks, group) || (!are_arrays(chunks, group) && !are_slabs(chunks, group)));
}
