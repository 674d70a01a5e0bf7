#include "scan/referrers.h"

#include <omp.h>

enum { MOST_SHARES = 4, WORD_BITS = 64, WORDS_IN_TASK = 1024 };

/** Threads share the pointers, and each counts in a table of its own. */
static size_t share_count(const struct graph *graph)
{
	return graph->pointers.count < FEWEST_FOR_THREADS ? 1 : min_u64(omp_get_max_threads(), MOST_SHARES);
}

static struct range share_of(const struct graph *graph, size_t share, size_t shares)
{
	return (struct range){graph->pointers.count * share / shares, graph->pointers.count * (share + 1) / shares};
}

static void see_share(const struct pointer *pointers, struct range share, uint64_t *once, uint64_t *twice)
{
	for (size_t i = share.start; i < share.end; i++)
		if (!bitmap_claim(once, pointers[i].target))
			bitmap_set(twice, pointers[i].target);
}

// With bits for counters, the tables stay in the cache.
void referrers_mark(struct graph *graph)
{
	size_t words = graph->object_count / WORD_BITS + 1, shares = share_count(graph);
	AUTO_FREE uint64_t *once = NEW_FULL_ARRAY(uint64_t, 2 * shares * words);
	uint64_t *twice = once + shares * words, *has_several = bitmap_new(graph->object_count);
#pragma omp parallel for if (shares > 1)
	for (size_t share = 0; share < shares; share++)
		see_share(graph->pointers.items, share_of(graph, share, shares), once + share * words,
		          twice + share * words);
	for (size_t word = 0; word < words; word++) {
		uint64_t seen = 0, shared = 0;
		for (size_t at = word; at < shares * words; at += words) {
			shared |= twice[at] | (once[at] & seen);
			seen |= once[at];
		}
		has_several[word] = shared;
	}
	free(graph->has_several_pointers);
	graph->has_several_pointers = has_several;
}

// Without a branch on each pointer, which could not be predicted.
static inline uint64_t select_some(const struct pointer *pointers, size_t count, const uint64_t *targets)
{
	uint64_t bits = 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		bits = bits >> 1 | (uint64_t)bitmap_get(targets, pointers[i].target) << (WORD_BITS - 1);
	bits >>= WORD_BITS - count;
	for (uint64_t rest = bits; rest; rest &= rest - 1)
		bits ^= pointers[__builtin_ctzll(rest)].link == LINK_STALE ? rest & -rest : 0;
	return bits;
}

uint64_t *referrers_select(const struct graph *graph, const uint64_t *targets)
{
	size_t count = graph->pointers.count;
	uint64_t *selected = bitmap_new(count);
#pragma omp parallel for schedule(dynamic, WORDS_IN_TASK) if (count >= FEWEST_FOR_THREADS)
	for (size_t first = 0; first < count; first += WORD_BITS)
		selected[first / WORD_BITS] =
			select_some(graph->pointers.items + first, min_u64(count - first, WORD_BITS), targets);
	return selected;
}

/** By share, and by rank in graph->has_several_pointers: the selected pointers that lead there, up to a hub's. */
static uint8_t *count_selected(const struct graph *graph, const uint64_t *selected, const uint32_t *ranks)
{
	size_t ranked = bitmap_rank(graph->has_several_pointers, ranks, graph->object_count),
	       shares = share_count(graph);
	uint8_t *tables = NEW_FULL_ARRAY(uint8_t, shares * ranked);
#pragma omp parallel for if (shares > 1)
	for (size_t share = 0; share < shares; share++) {
		const struct pointer *pointers = graph->pointers.items;
		const uint64_t *has_several = graph->has_several_pointers;
		struct range own = share_of(graph, share, shares);
		bitmap_each_in(index, selected, own.start, own.end) {
			uint8_t *count =
				&tables[share * ranked + bitmap_rank(has_several, ranks, pointers[index].target)];
			*count += *count < HUB_POINTERS;
		}
	}
	return tables;
}

struct referrer_counts referrers_count(const struct graph *graph)
{
	struct referrer_counts counts = {.has_several = bitmap_new(graph->object_count),
	                                 .is_hub = bitmap_new(graph->object_count),
	                                 .has_rivals = referrers_select(graph, graph->has_several_pointers)};
	AUTO_FREE uint32_t *ranks = bitmap_ranks(graph->has_several_pointers, graph->object_count);
	AUTO_FREE uint8_t *tables = count_selected(graph, counts.has_rivals, ranks);
	size_t ranked = bitmap_rank(graph->has_several_pointers, ranks, graph->object_count),
	       shares = share_count(graph);
#pragma omp parallel for if (shares > 1)
	for (size_t word = 0; word <= graph->object_count / WORD_BITS; word++) {
		size_t rank = ranks[word];
		for (uint64_t rest = graph->has_several_pointers[word]; rest; rest &= rest - 1, rank++) {
			unsigned count = 0;
			for (size_t share = 0; share < shares; share++)
				count += tables[share * ranked + rank];
			counts.has_several[word] |= count > 1 ? rest & -rest : 0;
			counts.is_hub[word] |= count >= HUB_POINTERS ? rest & -rest : 0;
		}
	}
	return counts;
}

void referrer_counts_free(struct referrer_counts *counts)
{
	free(counts->has_several);
	free(counts->is_hub);
	free(counts->has_rivals);
}
