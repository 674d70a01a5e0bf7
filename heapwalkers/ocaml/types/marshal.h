// Reads OCaml's Marshal format. The input is untrusted, so every accessor takes any datum, NULL too, and answers
// NULL or -1 when it is not of the kind asked for.
#pragma once

#include "base/pool.h"

/** A block or a string. As in OCaml, a pointer with its lowest bit set is an integer instead. */
struct datum {
	uint32_t size; // in fields, or for a string in bytes
	uint32_t tag;
	const struct datum *fields[];
};

enum { DATUM_STRING = 256 };

struct input {
	const uint8_t *next, *end;
};

/** Takes one value from the front of the input. NULL if it is damaged. */
const struct datum *datum_read(struct pool *pool, struct input *input);

static inline int datum_tag(const struct datum *datum)
{
	return datum && !((uintptr_t)datum & 1) ? (int)datum->tag : -1;
}

static inline int64_t datum_number(const struct datum *datum)
{
	return (uintptr_t)datum & 1 ? (intptr_t)datum >> 1 : -1;
}

static inline const struct datum *datum_at(const struct datum *datum, unsigned index)
{
	int tag = datum_tag(datum);
	return tag >= 0 && tag != DATUM_STRING && index < datum->size ? datum->fields[index] : NULL;
}

/** "" for anything but a string. */
static inline const char *datum_text(const struct datum *datum)
{
	return datum_tag(datum) == DATUM_STRING ? (const char *)datum->fields : "";
}

/** The number of items in a list; 0 if it is a cycle. */
size_t datum_length(const struct datum *list);

/** The list, or NULL if it is a cycle. */
static inline const struct datum *datum_finite(const struct datum *list)
{
	return datum_length(list) ? list : NULL;
}

/** Runs with `item` as each element of a list in turn. */
#define datum_each(item, list)                                                                                     \
	for (const struct datum *item##_rest = datum_finite(list), *item; ((item) = datum_at(item##_rest, 0));     \
	     item##_rest = datum_at(item##_rest, 1))
