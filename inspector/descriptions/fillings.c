// What blocks are full of, judged from short windows all over them, and whether they are cut into records.
#include "descriptions/describer.h"
#include "typing/bytes.h"

enum {
	WINDOW = 256,
	SMALLEST_FILLED = 64, // less than this is a struct, whatever it holds
	MOST = 75,            // percent
	NEARLY_ALL = 90,
	// 256 random bytes have 162 different values, give or take 5.
	FEWEST_RANDOM_VALUES = 145,
	MOST_RANDOM_VALUES = 180,
	EVERYDAY_EXPONENT = 40, // a measured number lies between 2^-40 and 2^40

	RECORD_WORDS_READ = 1 << 13,
	FEWEST_RECORDS = 8,
	BLOCKS_READ = 5,
	DISTANCES_TRIED = 48,
};

enum filling { MIXED, ZEROS, TEXT, ONE_BYTE, FLOATS, RANDOM, FILLINGS };

const char TEXT_FILLING[] = "full of text";

static const char *const filling_names[FILLINGS] = {
	[ZEROS] = "with mostly zeros",
	[TEXT] = TEXT_FILLING,
	[ONE_BYTE] = "full of one repeated byte",
	[FLOATS] = "full of floating-point numbers",
	[RANDOM] = "full of compressed or random data",
};

static const struct format {
	const char *signature, *name;
} formats[] = {
	{"\x1f\x8b\x08", "full of gzip data"},       {"\x28\xb5\x2f\xfd", "full of Zstandard data"},
	{"\xfd\x37zXZ", "full of xz data"},          {"\x04\x22\x4d\x18", "full of LZ4 data"},
	{"PK\x03\x04", "full of ZIP archives"},      {"\x89PNG", "full of PNG images"},
	{"\xff\xd8\xff\xe0", "full of JPEG images"}, {"\xff\xd8\xff\xe1", "full of JPEG images"},
};

static bool are_floats(const uint8_t *bytes, size_t size, unsigned width)
{
	unsigned exponent_bits = width == sizeof(double) ? 11 : 8;
	size_t numbers = 0, everyday = 0;
	for (size_t at = 0; at + width <= size; at += width) {
		uint64_t bits = load_number(bytes + at, width);
		int64_t exponent = (int64_t)low_bits(bits >> (8 * width - 1 - exponent_bits), exponent_bits);
		numbers += bits != 0;
		everyday += llabs(exponent - (1 << (exponent_bits - 1))) <= EVERYDAY_EXPONENT;
	}
	return is_share(numbers, size / width, MOST) && is_share(everyday, numbers, NEARLY_ALL);
}

static enum filling examine_window(const uint8_t *bytes, size_t size)
{
	size_t counts[UINT8_MAX + 1] = {0}, values = 0, text = 0;
	for (size_t i = 0; i < size; i++)
		values += !counts[bytes[i]]++;
	for (size_t at = 0, length; at < size; at += length + 1)
		text += length = text_length(bytes + at, size - at);
	if (counts[0] == size)
		return ZEROS;
	if (is_share(text, size, NEARLY_ALL))
		return TEXT;
	if (counts[bytes[0]] == size)
		return ONE_BYTE;
	if (are_floats(bytes, size, sizeof(double)) || are_floats(bytes, size, sizeof(float)))
		return FLOATS;
	return size == WINDOW && values >= FEWEST_RANDOM_VALUES && values <= MOST_RANDOM_VALUES ? RANDOM : MIXED;
}

static const char *find_format(const struct graph *graph, const struct sample *sample)
{
	size_t votes[LENGTH(formats)] = {0};
	for (size_t i = 0; i < sample->count; i++) {
		char start[sizeof(uint64_t) + 1] = "";
		object_read(graph, sample->objects[i], 0, (uint8_t *)start, sizeof start - 1);
		for (size_t format = 0; format < LENGTH(formats); format++)
			if (starts_with(start, formats[format].signature) &&
			    is_share(++votes[format], sample->count, MOST))
				return formats[format].name;
	}
	return NULL;
}

const char *sample_filling(const struct graph *graph, const struct sample *sample)
{
	const char *format = find_format(graph, sample);
	if (format)
		return format;
	size_t votes[FILLINGS] = {0};
	size_t turns = min_u64(sample->count * (graph_span(graph, sample->objects[0]) / WINDOW + 1), SAMPLE_SIZE);
	for (size_t turn = 0; turn < turns; turn++) {
		uint32_t object = sample->objects[turn % sample->count];
		uint8_t bytes[WINDOW];
		size_t size = object_read(graph, object, object_window(graph, object, WINDOW, turn), bytes, WINDOW);
		// The allocator may have added a word that the program never wrote.
		votes[size < SMALLEST_FILLED
		              ? MIXED
		              : examine_window(bytes, size < WINDOW ? size - sizeof(uint64_t) : size)]++;
	}
	for (enum filling filling = ZEROS; filling < FILLINGS; filling++)
		if (is_share(votes[filling], turns, filling == ZEROS ? NEARLY_ALL : MOST))
			return filling_names[filling];
	return NULL;
}

/** Whether nearly every address has another that many words further on. */
static bool repeats(const u32_vector *slots, const bool *holds_address, size_t words, size_t distance)
{
	size_t tried = 0, matched = 0;
	vector_each(slot, slots) {
		tried += *slot + distance < words;
		matched += *slot + distance < words && holds_address[*slot + distance];
	}
	return matched >= FEWEST_RECORDS && is_share(matched, tried, NEARLY_ALL);
}

// Records of one size have their pointers in the same places, whatever else they hold.
static uint64_t find_record_size(const struct graph *graph, uint32_t object)
{
	size_t word = graph->word_size;
	AUTO_FREE uint8_t *bytes = NEW_ARRAY(uint8_t, RECORD_WORDS_READ * word);
	AUTO_FREE bool *holds_address = NEW_ARRAY(bool, RECORD_WORDS_READ);
	size_t words = object_read(graph, object, 0, bytes, RECORD_WORDS_READ * word) / word, found = 0;
	u32_vector slots = {0};
	for (size_t slot = 0; slot < words; slot++) {
		holds_address[slot] = is_address(graph, load_number(bytes + slot * word, word));
		if (holds_address[slot])
			vector_push(&slots, slot);
	}
	size_t middle = slots.count / 2; // the block may begin with a header
	for (size_t i = middle + 1; !found && i < min_u64(slots.count, middle + DISTANCES_TRIED); i++) {
		size_t distance = slots.items[i] - slots.items[middle];
		if (distance * FEWEST_RECORDS <= words && repeats(&slots, holds_address, words, distance))
			found = distance;
	}
	bool is_spread = slots.count && 2 * (size_t)(*vector_last(&slots) - slots.items[0]) > words;
	vector_free(&slots);
	return found > 1 && is_spread ? found * word : 0;
}

uint64_t sample_record_size(const struct graph *graph, const struct sample *sample)
{
	size_t count = min_u64(sample->count, BLOCKS_READ);
	uint64_t sizes[BLOCKS_READ];
	for (size_t i = 0; i < count; i++) {
		uint32_t object = sample->objects[i * sample->count / count];
		sizes[i] = graph_span(graph, object) >= SMALLEST_PAGE ? find_record_size(graph, object) : 0;
		size_t votes = 0;
		for (size_t earlier = 0; earlier <= i; earlier++)
			votes += sizes[earlier] == sizes[i];
		if (2 * votes > count)
			return sizes[i];
	}
	return 0;
}
