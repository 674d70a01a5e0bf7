// The value of one field, in a form that can be compared, counted and handed to SQL, whichever heap it came from.
#pragma once

#include "typing/typing.h"

enum field_value_kind {
	VALUE_NONE, // an empty optional, or something that cannot be read
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_REAL,
	VALUE_FLAG, // 0 or 1
	VALUE_NAME, // an enumerator, an arm of a Rust enum, or a runtime's constant such as None
	VALUE_TEXT,
	VALUE_ADDRESS, // a pointer's, or that of a struct or an array itself
	VALUE_LENGTH,  // of a container
};

/** Zeroed, it is none. One can be read into again and again. */
struct field_value {
	enum field_value_kind kind;
	uint64_t number; // of an enumerator too
	double real;
	struct typed_value container; // that has the length, without what wraps it
	struct text text;             // of a name or a text
	bool is_enumerator;           // the name is one of a fixed few that a type declares
	bool is_cut;                  // the text was longer
};

static inline void field_value_free(struct field_value *datum)
{
	text_free(&datum->text);
}

/** Makes it one of that kind, with no text yet. */
void field_value_set(struct field_value *datum, enum field_value_kind kind, uint64_t number);

/** Reads the member, whose offset counts from the start of the node. Of a text it keeps `limit` bytes. */
void field_value_read(struct values *values, uint32_t node, struct member member, size_t limit,
                      struct field_value *ret);

/** From a value as a walker spells it for the `fields` view. */
void field_value_parse(const struct field *field, struct field_value *ret);

/** The nearest part of `outer`, or itself, that is of type `inner`, with its offset in `outer`. */
bool type_find_part(struct type_table *types, struct type *outer, struct type *inner, struct member *ret);

/**
 * Moves the member on to the one value that it wraps: the only member of a newtype or a duration, or the T of a
 * library's Mutex<T>. Its offset stays relative to the same start. False if it is no such wrapper.
 */
bool member_unwrap(struct values *values, struct member *member);

/** Equal for equal values. */
uint64_t field_value_hash(const struct field_value *datum);

/** Appends it as a person reads it: a text in quotes, an address with what it leads to. */
void field_value_spell(const struct typing *typing, const struct field_value *datum, struct text *ret);
