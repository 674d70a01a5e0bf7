// A type flattened into its scalars, against which memory can be held. Unlike a layout it has the numbers too.
#pragma once

#include "values/layout.h"

/** Of an array, only so many elements are looked at. */
enum { ELEMENTS_WEIGHED = 8 };

/** A number, a pointer, or an array of characters. */
struct slot {
	struct type *type;
	struct type *target; // of a pointer. In a container it is what the description says
	const char *name;
	uint32_t offset;
	uint8_t bit_offset, bit_size;
	bool is_vtable;
	bool is_optional; // it lies in a union, so it may hold anything
	bool is_internal; // a container's own pointer, whose declared type may mean little
	int8_t way_back;  // of a pointer in a pair of links: in words from its struct, where the other one is; else
	                  // -1
	uint8_t link_inset; // and how far into that struct it lies itself
};

struct outline {
	struct slot *slots; // by offset; only the first of a large type
	unsigned slot_count;
	uint64_t pointer_words, number_words; // a bit for each of the first words that holds nothing else

	uint64_t alignment;
	bool has_vtable;
	bool has_buffer;   // an array of bytes, in which a value of any type may lie
	bool is_recursive; // it has a pointer to its own type
	bool is_link;      // and little else, so it is probably a member of what it links

	struct type *tail_element; // of an array at its end; or NULL
	uint64_t tail_offset;
	bool is_tail_open;   // that array's declared length is a mere convention: 0, 1 or huge
	uint64_t most_extra; // as in its layout
	bool is_storage;     // likewise
	uint64_t least_size; // without a last array or union, of which a program may leave out what it does not use
};

/** The result lies in the pool. */
const struct outline *outline_build(struct values *values, struct type *type, struct pool *pool);

/** How many slots at the start of both have the same name, place and size. */
unsigned outline_common_slots(const struct outline *one, const struct outline *other);

static inline bool slot_is_buffer(const struct slot *slot)
{
	return slot->type->kind == TYPE_ARRAY && slot->type->size >= 2 * sizeof(uint64_t) && !slot->is_internal;
}

static inline bool slot_is_number(const struct slot *slot)
{
	return slot->type->kind == TYPE_INTEGER || slot->type->kind == TYPE_CHAR || slot->type->kind == TYPE_ENUM;
}
