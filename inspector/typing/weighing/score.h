// The sum of the weights that speak for and against a candidate.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum weight {
	WEIGHT_NONE,
#define WEIGHT(name, bits, meaning) WEIGHT_##name,
#include "typing/weighing/weights.def"
#undef WEIGHT
};

static inline float weight_bits(enum weight weight)
{
	static const float table[] = {
		0,
#define WEIGHT(name, bits, meaning) (float)(bits),
#include "typing/weighing/weights.def"
#undef WEIGHT
	};
	return table[weight];
}

static inline bool weight_is_text(enum weight weight)
{
	return weight >= WEIGHT_TEXT_FILLS && weight <= WEIGHT_TEXT_OF_ONE;
}

/** As the end of a sentence. */
const char *weight_meaning(enum weight weight);

/** Zeroed, it is empty. */
struct score {
	float bits;
	enum weight reason;  // the largest weight in it
	unsigned impossible; // members that hold what their type cannot
	uint64_t objections; // a bit for each word, counted round, that speaks clearly against the type
};

/** The larger of the two. */
static inline enum weight weight_max(enum weight one, enum weight other)
{
	return weight_bits(other) > weight_bits(one) ? other : one;
}

static inline void score_add_share(struct score *score, enum weight weight, float share)
{
	score->bits += weight_bits(weight) * share;
	if (weight_bits(weight) * share > weight_bits(score->reason))
		score->reason = weight;
}

static inline void score_add(struct score *score, enum weight weight)
{
	score_add_share(score, weight, 1);
}

static inline void score_merge(struct score *score, struct score other)
{
	score->bits += other.bits;
	score->reason = weight_max(score->reason, other.reason);
	score->impossible += other.impossible;
	score->objections |= other.objections;
}
