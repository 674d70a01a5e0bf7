#include "heapwalkers/common/reading.h"

uint64_t read_unsigned_slowly(struct reader *reader, uint64_t address, unsigned size)
{
	const struct extent *extent = ranges_find(&reader->snapshot->extents, address);
	if (!extent)
		return 0;
	if (extent->bytes) {
		reader->extent = *extent;
		if (extent->end - address >= size)
			return load_number(extent->bytes + (address - extent->start), size);
	}
	uint8_t bytes[8];
	return snapshot_read(reader->snapshot, address, bytes, size) ? load_number(bytes, size) : 0;
}

uint64_t read_varint(struct reader *reader, uint64_t *address)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = read_u8(reader, (*address)++);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

void read_text(struct reader *reader, struct range bytes, size_t limit, struct text *ret)
{
	size_t start = ret->count;
	uint64_t at = bytes.start;
	for (char next; at < bytes.end && at - bytes.start <= limit && (next = (char)read_u8(reader, at)); at++)
		text_add_part(ret, &next, 1);
	if (text_cut(ret, start + limit) || at < bytes.end)
		text_add(ret, "...");
}
