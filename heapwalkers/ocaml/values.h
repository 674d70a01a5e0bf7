// How OCaml represents values on a 64-bit machine. A value is an integer with its lowest bit set, or the address of
// a block's first field. The word before that is the block's header.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WORD UINT64_C(8)

enum tag {
	TAG_FORCING = 244, // this and the next are OCaml 5's
	TAG_CONTINUATION,
	TAG_LAZY,
	TAG_CLOSURE,
	TAG_OBJECT,
	TAG_INFIX,
	TAG_FORWARD,
	TAG_ABSTRACT, // from here on, the collector does not look inside
	TAG_STRING,
	TAG_FLOAT,
	TAG_FLOAT_ARRAY,
	TAG_CUSTOM,
};

static inline bool value_is_integer(uint64_t value)
{
	return value & 1;
}

static inline uint64_t header_fields(uint64_t header)
{
	return header >> 10;
}

/** The block's size, its header included. */
static inline uint64_t header_bytes(uint64_t header)
{
	return (header_fields(header) + 1) * WORD;
}

static inline unsigned header_colour(uint64_t header)
{
	return header >> 8 & 3;
}

static inline uint64_t header_without_colour(uint64_t header)
{
	return header & ~UINT64_C(0x300);
}

static inline unsigned header_tag(uint64_t header)
{
	return header & 0xff;
}

/** From a field's index to its offset in the object, which starts at the header. */
static inline uint64_t field_offset(uint64_t index)
{
	return (index + 1) * WORD;
}

/** The index of a closure's first captured value, from its second field. */
static inline uint64_t closure_environment(uint64_t info)
{
	return info << 8 >> 9;
}

static inline int closure_arity(uint64_t info)
{
	return (int8_t)(info >> 56);
}
