#include "typing/facts/sample.h"

#include "debuginfo/variables.h"

#include <math.h>

enum { ADDRESS_BITS = 48, SMALL_BITS = 24, LONG_TEXT = 24, TABLE_WORDS_READ = 8 };

void sample_open(const struct graph *graph, uint32_t object, struct sample *ret)
{
	ret->graph = graph;
	ret->object = object;
	ret->address = block_start(graph->objects, object);
	ret->start = ret->is_cached = 0;
	ret->least = heaps_smallest_request(graph->heaps, object);
	ret->most = block_span(graph->objects, object);
	const struct extent *extent = ranges_find(&graph->heaps->snapshot->extents, ret->address);
	bool is_whole = extent && extent->bytes && extent->end - ret->address >= ret->most;
	ret->bytes = is_whole ? extent->bytes + (ret->address - extent->start) : NULL;
}

bool real_is_everyday(double number)
{
	return fabs(number) > 1e-12 && fabs(number) < 1e16;
}

static bool is_small(uint64_t value, unsigned bits)
{
	int64_t number = sign_extend(value, bits);
	return number > -(1 << SMALL_BITS) && number < 1 << SMALL_BITS;
}

static enum word_kind classify_number(uint64_t value, unsigned size)
{
	if (is_small(value, 8 * size))
		return WORD_SMALL;
	size_t length = text_length((const uint8_t *)&value, size);
	if (length == size || (length > sizeof(uint32_t) && !low_bits(value >> 8 * length, 8)))
		return WORD_TEXT;
	if (size < sizeof(uint64_t))
		return WORD_OTHER;
	if (!(value >> 32))
		return WORD_SMALL;
	if (real_is_everyday(as_double(value)))
		return WORD_REAL;
	return is_small(value, 32) && is_small(value >> 32, 32) ? WORD_PAIR : WORD_OTHER;
}

// Most numbers lie below all that is mapped, which saves four searches.
static bool may_be_address(const struct heaps *heaps, uint64_t value)
{
	const struct snapshot *snapshot = heaps->snapshot;
	const struct program *program = heaps->program;
	return value >= SMALLEST_PAGE && !(value >> ADDRESS_BITS) &&
	       (value >= heaps->index.lowest ||
	        (snapshot->mappings.count && value >= snapshot->mappings.items[0].start) ||
	        (program->modules.count && value >= program->modules.items[0].start));
}

static struct word classify(const struct sample *sample, uint64_t offset)
{
	const struct graph *graph = sample->graph;
	const struct heaps *heaps = graph->heaps;
	uint64_t value = sample_number(sample, offset, graph->word_size);
	struct word word = {.value = value, .kind = WORD_ZERO, .target = NO_OBJECT};
	if (may_be_address(heaps, value)) {
		word.target = heaps_object_at(heaps, value);
		const struct module *module =
			word.target == NO_OBJECT ? program_module_at(heaps->program, value) : NULL;
		const Elf64_Phdr *segment = module ? module_segment_at(module, value) : NULL;
		if (word.target != NO_OBJECT)
			word.kind = WORD_HEAP;
		else if (module && ranges_find(&heaps_heap_of(heaps, sample->object)->excluded, value))
			word.value = 0; // a link to the allocator's bin, from when the block was free
		else if (module)
			word.kind = segment && segment->p_flags & PF_X ? WORD_CODE : WORD_STATIC;
		else if (ranges_find(&heaps->snapshot->mappings, value) ||
		         ranges_find(&heaps->snapshot->mappings, value - 1))
			word.kind = WORD_MAPPED;
	}
	if (word.value && word.kind == WORD_ZERO)
		word.kind = classify_number(value, graph->word_size);
	return word;
}

bool leads_to_code(const struct graph *graph, uint64_t address)
{
	struct program *program = graph->heaps->program;
	if (!program_module_at(program, address))
		return false;
	bool is_found = program_is_code(program, address);
	for (uint64_t i = 0; !is_found && i < TABLE_WORDS_READ && !(address % graph->word_size); i++)
		is_found = program_is_code(program, program_word(program, address + i * graph->word_size));
	return is_found;
}

struct word sample_word(struct sample *sample, uint64_t offset)
{
	const struct graph *graph = sample->graph;
	uint64_t index = offset >> graph->word_shift;
	if (index >= CACHED_WORDS || offset & (graph->word_size - 1))
		return classify(sample, offset);
	if (bitmap_claim(&sample->is_cached, index))
		sample->words[index] = classify(sample, offset);
	return sample->words[index];
}

bool sample_is_zero(const struct sample *sample, uint64_t from, uint64_t to)
{
	for (uint64_t at = from; at < min_u64(to, sample->most); at++)
		if (sample_number(sample, at, 1))
			return false;
	return true;
}

bool sample_is_blank(struct sample *sample)
{
	unsigned word_size = sample->graph->word_size;
	bool is_blank = sample->most <= CACHED_WORDS * sizeof(uint64_t);
	for (uint64_t at = sample->start; is_blank && at < sample->most; at += word_size)
		is_blank = sample_word(sample, at).kind == WORD_ZERO;
	return is_blank;
}

uint64_t sample_text_at(struct sample *sample, uint64_t offset)
{
	uint8_t copy[LONGEST_TEXT_READ + sizeof(uint32_t)]; // so that the last character is whole
	size_t size = min_u64(sizeof copy, sample->most - min_u64(offset, sample->most));
	if (!size || (!sample->bytes && !graph_read(sample->graph, sample->object, offset, copy, size)))
		return 0;
	const uint8_t *bytes = sample->bytes ? sample->bytes + offset : copy;
	size_t length = text_length(bytes, size);
	if (length >= LONG_TEXT)
		return min_u64(length, LONGEST_TEXT_READ);
	if (!length || length == size || bytes[length])
		return 0;
	// An address can be six printable bytes and two zeros.
	uint64_t word_size = sample->graph->word_size;
	return length < word_size && sample_word(sample, align_down(offset, word_size)).kind >= WORD_MAPPED
	               ? 0
	               : length;
}

// What follows text is mostly left over from the block's last use, so the shape ends there.
uint64_t sample_shape_at(struct sample *sample, uint64_t offset, unsigned words)
{
	unsigned word_size = sample->graph->word_size;
	uint64_t shape = 0;
	offset = align_down(offset, word_size);
	for (unsigned i = 0; i < words && offset + word_size <= sample->most; i++, offset += word_size) {
		struct word word = sample_word(sample, offset);
		bool is_code = word.kind == WORD_CODE ||
		               (word.kind == WORD_STATIC && leads_to_code(sample->graph, word.value));
		uint64_t detail = is_code ? word.value : word.target == sample->object;
		shape = hash_number(shape + (detail << 4 | (word.kind == WORD_PAIR ? WORD_SMALL : word.kind)) + 1);
		if (word.kind == WORD_TEXT)
			break;
	}
	return shape;
}
