// Reading a runtime's records quickly. What is not in the snapshot reads as zero.
#pragma once

#include "base/text.h"
#include "snapshot/snapshot.h"

/** The longest name that is taken from the target, and the longest text that is shown as a value. */
enum { LONGEST_NAME = 120, LONGEST_VALUE = 60 };

uint64_t read_unsigned_slowly(struct reader *reader, uint64_t address, unsigned size);

/** A number of up to 8 bytes. */
static inline uint64_t read_unsigned(struct reader *reader, uint64_t address, unsigned size)
{
	const struct extent *extent = &reader->extent;
	if (address < extent->start || address >= extent->end || extent->end - address < size)
		return read_unsigned_slowly(reader, address, size);
	return load_number(extent->bytes + (address - extent->start), size);
}

static inline uint64_t read_u64(struct reader *reader, uint64_t address)
{
	return read_unsigned(reader, address, 8);
}

static inline uint32_t read_u32(struct reader *reader, uint64_t address)
{
	return read_unsigned(reader, address, 4);
}

static inline uint8_t read_u8(struct reader *reader, uint64_t address)
{
	return read_unsigned(reader, address, 1);
}

/** A number in LEB128, of up to 64 bits. Moves *address past it. */
uint64_t read_varint(struct reader *reader, uint64_t *address);

/** Appends the bytes as text, up to the limit or a NUL, and "..." if that leaves some out. */
void read_text(struct reader *reader, struct range bytes, size_t limit, struct text *ret);

/** Tells when a linked list runs in a circle, by Brent's method. Zeroed, it is at the list's start. */
struct loop_guard {
	uint64_t landmark, steps;
};

/** Call it with each node in turn. It gives true within three rounds of a circle. */
static inline bool loop_guard_trips(struct loop_guard *guard, uint64_t node)
{
	if (node == guard->landmark)
		return true;
	guard->steps++;
	if (!(guard->steps & (guard->steps - 1)))
		guard->landmark = node;
	return false;
}
