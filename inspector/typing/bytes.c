#include "typing/bytes.h"

#include "base/text.h"

enum { SHORTEST_TEXT = 3, LONG_TEXT = 24, WINDOW = 512 };

size_t text_length(const uint8_t *bytes, size_t size)
{
	size_t length = 0;
	while (length < size) {
		uint8_t byte = bytes[length];
		uint32_t character;
		size_t step = byte < 0x80 ? (byte >= ' ' && byte < 0x7f) || (byte >= '\t' && byte <= '\r')
		                          : utf8_decode((const char *)bytes + length, size - length, &character);
		if (!step)
			break;
		length += step;
	}
	return length;
}

static size_t read_window(const struct graph *graph, uint32_t object, uint64_t offset, uint8_t *ret, size_t size)
{
	uint64_t span = graph_span(graph, object);
	size = min_u64(size, span - min_u64(offset, span));
	return graph_read(graph, object, offset, ret, size) ? size : 0;
}

// An address can be six printable bytes and two zeros, and a small number one to three.
bool bytes_are_text(const struct graph *graph, uint32_t object, uint64_t offset)
{
	uint8_t bytes[2 * LONG_TEXT];
	size_t size = read_window(graph, object, offset, bytes, sizeof bytes), length = text_length(bytes, size);
	if (length >= LONG_TEXT)
		return true;
	return length >= SHORTEST_TEXT && length < size && !bytes[length] &&
	       (length >= 8 || !snapshot_is_mapped(graph->heaps->snapshot, load_number(bytes, graph->word_size),
	                                           load_number(bytes, graph->word_size) + 1));
}

bool bytes_are_only_text(const struct graph *graph, uint32_t object, uint64_t offset)
{
	uint8_t bytes[WINDOW];
	size_t size = read_window(graph, object, offset, bytes, sizeof bytes), length = text_length(bytes, size);
	if (length + 4 >= WINDOW)
		return true;
	return offset + length + 1 >= heaps_smallest_request(graph->heaps, object) &&
	       bytes_are_text(graph, object, offset) && (length >= 8 || !graph_has_pointers(graph, object));
}

static bool is_structured(uint64_t word)
{
	uint64_t exponent = word >> 52 & 0x7ff;
	bool is_double = exponent > 0x3e0 && exponent < 0x430;
	bool is_two_numbers =
		(uint32_t)word + (1U << 23) < 1U << 24 || (uint32_t)(word >> 32) + (1U << 23) < 1U << 24;
	return is_double || is_two_numbers;
}

bool bytes_are_raw(const struct graph *graph, uint32_t object, uint64_t offset)
{
	uint8_t bytes[WINDOW];
	size_t size = read_window(
		graph, object, offset, bytes,
		min_u64(sizeof bytes, max_u64(heaps_smallest_request(graph->heaps, object), offset + 16) - offset));
	size_t words = size / 8, structured = 0;
	for (size_t i = 0; i < words; i++)
		structured += is_structured(load_number(bytes + 8 * i, 8));
	return words >= 2 && 4 * structured <= words;
}
