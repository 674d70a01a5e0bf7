// What each word of a type is, as far as the type alone tells. Most objects' links follow from that and the graph.
#pragma once

#include "typing/typing.h"

/** A word that is simply a pointer, or a container's pointer to its buffer. Zeroed, it is something else. */
struct pointer_word {
	const struct step *step;
	enum link_kind link;
	bool takes_any;              // the link holds whatever type the target has
	const struct clause *buffer; // NULL for a simple pointer
	uint32_t idle_words; // that follow a buffer's pointer and mean nothing more, as the ends of a vector
};

/** For the objects of one label. */
struct word_table {
	struct pointer_word *words; // NULL if they need the reader
	uint32_t count;
	bool is_array, is_storage;
};

/** Whether only the container knows how to read the label's objects. */
static inline bool label_needs_container(const struct label *label)
{
	return label->is_storage && !label->is_standalone;
}

/** The words go in the pool. */
struct word_table word_table_of(struct typing *typing, const struct label *label, struct pool *pool);
