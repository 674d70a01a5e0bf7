// How well memory matches a type. Evidence is counted in rough bits: how surprising the memory would be if it were
// of some other type. A contradiction is a value that the type does not allow.
#pragma once

#include "typing/typer.h"

/** Only so much of a value is looked at. */
enum { SAMPLE_BYTES = 384 };

/** The evidence of a pointer that leads to just the declared type, or a function of just the declared signature. */
enum { STRONG_BITS = 8 };

enum word_kind { WORD_OTHER, WORD_HEAP, WORD_CODE, WORD_STATIC, WORD_MAPPED };

/** Whether such a word points at an object or into a module, which a number seldom does by chance. */
static inline bool word_is_pointer(enum word_kind kind)
{
	return kind != WORD_OTHER && kind != WORD_MAPPED;
}

/** A value in an object, read once to be held against many types. */
struct sample {
	uint32_t object;
	uint64_t offset;
	size_t size;
	uint8_t bytes[SAMPLE_BYTES];
	uint8_t kinds[SAMPLE_BYTES / 4];    // by word
	uint32_t targets[SAMPLE_BYTES / 4]; // of those that point into the heap
};

void sample_read(const struct typer *typer, uint32_t object, uint64_t offset, uint64_t size, struct sample *ret);

struct match {
	float bits;
	unsigned contradictions; // words that have them
	bool is_strong;          // some field alone gives STRONG_BITS
};

/** A word contradicts the type if it does so in more than a few samples. It gives up after more than `patience`
 * such. */
struct match match_samples(struct typer *typer, struct type *type, const struct sample *samples, size_t count,
                           unsigned patience);
struct match match_one(struct typer *typer, struct type *type, uint32_t object, uint64_t offset);

/** Whether matching with the type says nothing about those bytes, as when they lie in a union. */
bool match_overlooks(struct typer *typer, struct type *type, struct range part);

/** Whether a type with few pointers has one wherever the object has, beyond the sample's bytes too. */
bool match_has_same_pointers(struct typer *typer, struct type *type, const struct sample *sample);

/** precedents.c: how much the samples look like objects that are declared to have the type. `tag`, which may be
 * NULL, is one that all samples share. */
struct match precedents_match(struct typer *typer, struct type *type, const struct tag *tag,
                              const struct sample *samples, size_t count);

/** A field may never have been set, so enough evidence outweighs a contradiction. */
static inline bool match_is_plausible(struct match match)
{
	return !match.contradictions || match.bits >= 3 * (float)match.contradictions;
}
