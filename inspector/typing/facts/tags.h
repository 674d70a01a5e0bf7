// Tags: the bits, in a block or beside the pointer to it, that tell what the block is. They are found in the data.
#pragma once

#include "typing/facts/facts.h"

/** Some bits of a number. */
struct tag_bits {
	struct type *type; // of the member that has them; NULL if there is no tag
	bool is_in_target; // else it is in the pointer's holder
	int32_t offset;    // from where the pointer points, or from the pointer itself
	uint8_t shift, width;
};

typedef VECTOR(struct tag_bits) tag_bits_vector;

/** A pointer whose target has been looked at. */
struct tag_example {
	uint32_t object, holder, source;
	uint64_t offset, holder_offset;
	uint64_t outcome; // a hash of the target's size and of where it has pointers
};

/** Without an outcome. */
static inline struct tag_example fact_example(uint32_t object, const struct fact *fact)
{
	return (struct tag_example){.object = object,
	                            .holder = fact->holder,
	                            .source = fact->source,
	                            .offset = fact->offset,
	                            .holder_offset = fact->holder_offset};
}

struct tag_example tag_example_of(struct subject *subject);
uint64_t tag_read(const struct graph *graph, const struct tag_bits *tag, const struct tag_example *example);

/** The member, or the bits of one, that best predicts the examples' outcomes. Its type is NULL if none does. */
struct tag_bits tag_find(const struct graph *graph, const tag_bits_vector *members,
                         const struct tag_example *examples, size_t count);

/**
 * The last word of the value's enumerator that not all its fellows end in: "PAIR" for VALUE_PAIR, and "Call" for
 * CallNode. NULL if the tag is no enum. The caller frees it.
 */
char *tag_word(struct type_table *types, struct type *tag, uint64_t value);
