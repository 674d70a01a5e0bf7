// One block as inference sees it: the sizes that the program may have asked for, and what each word looks like.
#pragma once

#include "typing/bytes.h"

enum word_kind {
	WORD_ZERO,
	WORD_SMALL, // a number of everyday size
	WORD_PAIR,  // two such, of half a word each
	WORD_REAL,  // a double of everyday size
	WORD_TEXT,
	WORD_OTHER,
	WORD_MAPPED, // an address in no object and no module, such as that of a freed block
	WORD_STATIC,
	WORD_CODE,
	WORD_HEAP,
};

struct word {
	uint64_t value;
	enum word_kind kind;
	uint32_t target; // if it points into the heap
};

/** Whether it points at an object or into a module, which a number seldom does by chance. */
static inline bool word_is_pointer(struct word word)
{
	return word.kind > WORD_MAPPED;
}

enum { CACHED_WORDS = 64 };

/** All offsets count from the start of the block. */
struct sample {
	const struct graph *graph;
	uint32_t object;
	uint64_t address;
	uint64_t start;       // where the program's own bytes begin: after a size prefix (prefixes.h), if any
	uint64_t least, most; // where they end, as far as the allocator's rounding lets us know

	const uint8_t *bytes; // NULL unless the snapshot has them in one piece
	uint64_t is_cached;   // a bit for each of `words`
	struct word words[CACHED_WORDS];
};

/** Reads nothing yet, so it costs little. */
void sample_open(const struct graph *graph, uint32_t object, struct sample *ret);

/** An unsigned number of up to 8 bytes; 0 if it lies beyond the block. */
static inline uint64_t sample_number(const struct sample *sample, uint64_t offset, unsigned size)
{
	if (sample->bytes && offset + size <= sample->most)
		return load_number(sample->bytes + offset, size);
	return graph_number(sample->graph, sample->object, offset, size);
}

struct word sample_word(struct sample *sample, uint64_t offset);

/** Whether the address is that of code, or of static data with a pointer to code near its start. */
bool leads_to_code(const struct graph *graph, uint64_t address);

/** Whether something that ends there could be all that was asked for. */
static inline bool sample_ends_at(const struct sample *sample, uint64_t end)
{
	return end >= sample->least && end <= sample->most;
}

/** An allocator hands out a little more than it must, rather than keep a useless rest. A size prefix is exact. */
static inline uint64_t sample_least_with_spare(const struct sample *sample)
{
	uint64_t word_size = sample->graph->word_size;
	if (sample->start)
		return sample->least;
	return sample->least > 3 * word_size + 1 ? sample->least - 2 * word_size
	                                         : 0; // the smallest block serves any request
}

/** How far a struct may end before its payload at that address, which may have been aligned. */
static inline uint64_t longest_payload_gap(uint64_t address)
{
	return (address % CACHE_LINE ? 2 * sizeof(uint64_t) : CACHE_LINE) - 1;
}

/** Whether a pointer to another object lies in [from, to). */
static inline bool sample_has_pointers(const struct sample *sample, uint64_t from, uint64_t to)
{
	return graph_pointer_from(sample->graph, sample->object, from) <
	       graph_pointer_from(sample->graph, sample->object, min_u64(to, sample->most));
}

/** The offset of the first pointer to another object from there on; `most` if there is none. */
static inline uint64_t sample_next_pointer(const struct sample *sample, uint64_t from)
{
	return sample_has_pointers(sample, from, sample->most)
	               ? pointer_offset(sample->graph, graph_pointer_from(sample->graph, sample->object, from))
	               : sample->most;
}

bool sample_is_zero(const struct sample *sample, uint64_t from, uint64_t to);

/** Whether it is a small block of nothing but zeros. */
bool sample_is_blank(struct sample *sample);

enum { SHORTEST_TEXT = 3, LONGEST_TEXT_READ = 256 };

/** The length, up to LONGEST_TEXT_READ, of the printable text there. Short text counts only if a zero ends it. */
uint64_t sample_text_at(struct sample *sample, uint64_t offset);

/** Whether text of that length at the offset leaves no room for anything else. */
static inline bool sample_text_fills(const struct sample *sample, uint64_t offset, uint64_t length)
{
	return length >= SHORTEST_TEXT && (length >= LONGEST_TEXT_READ || offset + length + 1 >= sample->least);
}

/** A hash of the kinds of so many words from the offset on. Blocks of one type have few shapes. */
uint64_t sample_shape_at(struct sample *sample, uint64_t offset, unsigned words);

bool real_is_everyday(double number);
