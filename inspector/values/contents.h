// Questions about one typed value: what a container holds, what text it spells, and what lies at an offset in it.
#pragma once

#include "base/text.h"
#include "values/layout.h"

struct typed_value {
	uint32_t node;
	uint64_t offset;
	struct type *type;
};

enum contents_kind {
	CONTENTS_UNKNOWN,  // as of an iterator
	CONTENTS_ELEMENTS, // a vector, a list, a map
	CONTENTS_TEXT,
	CONTENTS_POINTER, // a smart pointer
	CONTENTS_ARM,     // one value or none, in place: an optional, a variant, an enum of Rust
	CONTENTS_ERASED,  // one value or none, of a type that only the value tells: a std::function
};

/** What a container holds at the moment. */
struct contents {
	enum contents_kind kind;
	struct type *entry; // the type of an element, or of the one value; NULL if there is none, or it is unknown
	bool has_length;    // a forward_list keeps none
	uint64_t length;
	uint64_t capacity;  // 0 if it has no unused room to tell of, as a list
	uint64_t address;   // of the text, or what the pointer points at
	bool is_contiguous; // the elements lie one after another from that address on
	uint64_t owners;    // of a counted pointer; 0 if unknown
	struct member
		arm; // the value in place, with its offset in the container; its type is NULL if there is none
};

/** False if the value is no container. */
bool value_contents(struct values *values, struct typed_value value, struct contents *ret);

/**
 * Appends at most `limit` bytes of a string of any kind: a container of text, a `char *` or a `char[N]`. Wide text
 * becomes UTF-8. False if the value is none of those. *is_cut, which may be NULL, tells whether there was more.
 */
bool value_text(struct values *values, struct typed_value value, size_t limit, struct text *ret, bool *is_cut);

/** The innermost container of elements or text that the word at `offset` of the node is a part of. */
bool value_container_at(struct values *values, struct typed_value value, uint64_t offset, struct typed_value *ret);
