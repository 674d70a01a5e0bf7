#include "typing/bytes.h"

#include "base/text.h"

/** Whether all eight bytes lie between a space and a tilde. Any other leaves a top bit set in one of the sums. */
static inline bool are_printable(uint64_t word)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX;
	return !((word | (word + ones) | (word - ' ' * ones)) & 0x80 * ones);
}

size_t text_length(const uint8_t *bytes, size_t size)
{
	size_t length = 0;
	while (size - length >= sizeof(uint64_t) && are_printable(load_number(bytes + length, sizeof(uint64_t))))
		length += sizeof(uint64_t);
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
