#include "typing/bytes.h"

#include "base/text.h"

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
