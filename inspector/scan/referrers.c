#include "scan/referrers.h"

#include <omp.h>

enum { MOST_SHARES = 4, LOOK_AHEAD = 32, WORD_BITS = 64 };

static void count_share(const struct pointer *pointer, const struct pointer *end, enum link_kind weakest,
                        uint8_t *counts)
{
	for (; pointer < end; pointer++) {
		if (end - pointer > LOOK_AHEAD)
			__builtin_prefetch(&counts[pointer[LOOK_AHEAD].target]);
		counts[pointer->target] += (counts[pointer->target] < HUB_POINTERS) & (pointer->link <= weakest);
	}
}

/** A bit for each of WORD_BITS counts, none above 127: whether it is `least` or more. */
static inline uint64_t bits_at_least(const uint8_t *counts, uint8_t least)
{
	const uint64_t ones = UINT64_MAX / UINT8_MAX, gathering = UINT64_C(0x0102040810204080);
	uint64_t bits = 0;
	for (unsigned i = 0; i < WORD_BITS; i += 8) // eight at once: adding carries into the top bit of each byte
		bits |= ((load_number(counts + i, 8) + (128 - least) * ones) >> 7 & ones) * gathering >> 56 << i;
	return bits;
}

// Threads share the pointers, and each counts in a table of its own.
struct referrer_counts referrers_count(const struct graph *graph, enum link_kind weakest)
{
	size_t total = graph->pointers.count, words = graph->object_count / WORD_BITS + 1;
	size_t shares = total < FEWEST_FOR_THREADS ? 1 : min_u64(omp_get_max_threads(), MOST_SHARES);
	AUTO_FREE uint8_t *counts = NEW_ARRAY(uint8_t, shares * words * WORD_BITS);
	struct referrer_counts ret = {.has_several = bitmap_new(graph->object_count),
	                              .is_hub = bitmap_new(graph->object_count)};
#pragma omp parallel if (shares > 1)
	{
#pragma omp for
		for (size_t share = 0; share < shares; share++)
			count_share(graph->pointers.items + total * share / shares,
			            graph->pointers.items + total * (share + 1) / shares, weakest,
			            counts + share * words * WORD_BITS);
#pragma omp for
		for (size_t word = 0; word < words; word++) {
			uint8_t sums[WORD_BITS] = {0};
			for (size_t share = 0; share < shares; share++)
				for (size_t i = 0; i < WORD_BITS; i++)
					sums[i] += counts[(share * words + word) * WORD_BITS + i];
			ret.has_several[word] = bits_at_least(sums, 2);
			ret.is_hub[word] = bits_at_least(sums, HUB_POINTERS);
		}
	}
	return ret;
}

// Without a branch on each pointer, which could not be predicted.
size_t referrers_select(const struct graph *graph, const uint64_t *targets, struct range *rest,
                        uint32_t ret[SELECTED_AT_ONCE])
{
	const struct pointer *pointers = graph->pointers.items;
	size_t count = 0, index = rest->start;
	for (size_t end = rest->end; index < end && count < SELECTED_AT_ONCE; index++) {
		ret[count] = index;
		count += bitmap_get(targets, pointers[index].target);
	}
	rest->start = index;
	return count;
}
