// What the forms of clauses come to in one value. The reader and contents.h share this.
#pragma once

#include "values/container.h"
#include "values/erased.h"
#include "values/layout.h"

/** The slots of an array. */
struct slots {
	uint64_t subject; // the address of the array, or of the pointer to it
	uint64_t target;  // what that pointer holds; without one, the subject again
	uint64_t first;   // the address of the first slot
	uint64_t length;  // UINT64_MAX if only looking at each slot tells
	uint64_t capacity, from;
};

/** False if memory is missing, or the numbers contradict each other. */
bool clause_slots(const struct clause *clause, struct evaluation *evaluation, struct slots *ret);

static inline bool clause_uses_slot(const struct clause *clause, struct evaluation *evaluation, uint64_t index)
{
	evaluation->index = index;
	return evaluate(evaluation, clause->where) && !evaluation->has_failed;
}

/** How many are in use, with no more looked at than the block that they lie in has room for. */
uint64_t clause_length(const struct clause *clause, struct evaluation *evaluation, const struct slots *slots);

/** False if the value is empty. */
bool clause_erased(struct values *values, const struct clause *clause, struct evaluation *evaluation,
                   struct erased *ret);

static inline uint64_t evaluation_word(struct evaluation *evaluation, uint64_t address)
{
	uint64_t word = 0, offset = address - evaluation->self;
	if (offset < evaluation->byte_count && evaluation->byte_count - offset >= sizeof word)
		return low_bits(load_number(evaluation->bytes + offset, sizeof word),
		                8 * evaluation->graph->word_size);
	evaluation_read(evaluation, address, &word, evaluation->graph->word_size);
	return word;
}
