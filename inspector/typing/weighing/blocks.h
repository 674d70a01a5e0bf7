// How well a candidate explains a whole block: the facts about it, its size and its contents.
#pragma once

#include "typing/weighing/members.h"

enum { MAX_CALLBACKS = 4 };

/** What is known of the way to a block. Zeroed, nothing is. */
struct circumstances {
	struct type *holder;               // the struct that declares the pointer
	struct type *argument;             // its first template argument; or NULL
	uint32_t files[2];                 // the last that declare structs on the way, as catalog_file() gives them
	const char *tag_word;              // see tag_word()
	uint64_t callbacks[MAX_CALLBACKS]; // functions, or tables of them, beside the pointer; else 0
	bool has_varied_sizes;             // the blocks behind its field
	bool is_rare;                      // few blocks are like it
	bool is_unreached;                 // no typed pointer leads to it
	bool is_foreign;                   // and code without DWARF holds it
	bool is_system;                    // the C library holds it
};

enum weight claim_weight(enum claim claim);

struct score weigh_block(struct weigher *weigher, const struct candidate *candidate, struct subject *subject,
                         const struct circumstances *circumstances);

/** The number of elements from the offset on, if the pointer of the fact has that beside it; else 0. */
uint64_t count_beside(const struct sample *sample, const struct fact *fact, uint64_t offset, uint64_t size);
