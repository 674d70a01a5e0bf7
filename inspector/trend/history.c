#include "trend/history.h"

#include "structures/entries.h"

enum {
	MOST_ENTRIES = 2048, // in a digest; a smaller structure counts as empty
	MOST_PILES =
		100, // of each kind: those that have grown, the other large ones, and those that were large once
	SMALLEST_PILE = 1024, // bytes
};

static int compare_by_bytes(const void *left, const void *right)
{
	const struct digest_entry *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->key, b->key);
}

static int compare_by_key(const void *left, const void *right)
{
	return COMPARE(((const struct digest_entry *)left)->key, ((const struct digest_entry *)right)->key);
}

/** Zeroed if the digest lacks it. */
static struct digest_entry entry_of(const struct moment *moment, uint64_t key)
{
	const struct digest_entry wanted = {.key = key};
	const struct digest_entry *found = moment->entries.count
	                                           ? bsearch(&wanted, moment->entries.items, moment->entries.count,
	                                                     sizeof wanted, compare_by_key)
	                                           : NULL;
	return found ? *found : (struct digest_entry){0};
}

/** All that has not been freed and never will be by a collector: leaks too. */
static struct weights weights_of_kept(const struct structures *structures)
{
	struct weights weights = weights_of_live(structures), leaked = weights_of_state(structures, STATE_LEAKED);
	for (size_t id = 0; id < structures->list.count; id++)
		weights.shallow[id] += leaked.shallow[id];
	weights_free(&leaked);
	weights_sum(&weights);
	return weights;
}

static void make_digest(const struct weights *weights, struct moment *ret)
{
	const struct structures *structures = weights->structures;
	for (size_t id = 1; id < structures->list.count; id++)
		if (weights->bytes[id])
			vector_push(&ret->entries, (struct digest_entry){.key = structure_at(structures, id)->key,
			                                                 .shallow = weights->shallow[id],
			                                                 .bytes = weights->bytes[id]});
	vector_sort(&ret->entries, compare_by_bytes);
	ret->entries.count = ret->entries.capacity = min_u64(ret->entries.count, MOST_ENTRIES);
	ret->entries.items = reallocate(ret->entries.items, ret->entries.count + 1, sizeof *ret->entries.items);
	vector_sort(&ret->entries, compare_by_key);
}

static struct weights weights_since(const struct weights *kept, const struct moment *first,
                                    const struct moment *last)
{
	const struct structures *structures = kept->structures;
	struct weights growth = weights_of_live(structures);
	for (size_t id = 0; id < structures->list.count; id++) {
		uint64_t key = structure_at(structures, id)->key, now = entry_of(last, key).shallow;
		growth.shallow[id] = now - min_u64(now, entry_of(first, key).shallow);
	}
	weights_sum(&growth);
	return growth;
}

static void watch(struct history *history, struct structures *structures, const struct weights *weights,
                  uint32_t id)
{
	struct makeup makeup = makeup_of_pile(weights, id);
	const char *type = makeup.entries.name ?: makeup.bulk.name;
	struct watched_pile pile = {.key = structure_at(structures, id)->key,
	                            .path = pool_intern(&history->pool, structure_path(structures, id, NULL)),
	                            .type = type ? pool_intern(&history->pool, type) : NULL};
	makeup_free(&makeup);
	while ((id = structure_at(structures, id)->parent))
		vector_push(&pile.ancestors, structure_at(structures, id)->key);
	vector_each(moment, &history->moments)
		pile.peak_bytes = max_u64(pile.peak_bytes, entry_of(moment, pile.key).bytes);
	vector_push(&history->piles, pile);
}

// What has grown is looked for first, so that a small leak is not taken for a part of something large and still.
static void watch_piles(struct history *history, struct structures *structures, struct weights *kept)
{
	const struct moment *last = vector_last(&history->moments);
	struct weights growth = weights_since(kept, history->moments.items, last);
	struct weights *turns[] = {&growth, kept};
	for (size_t turn = 0; turn < LENGTH(turns); turn++) {
		for (uint32_t found = 0, id; found < MOST_PILES && (id = piles_largest(turns[turn], SMALLEST_PILE));
		     found++) {
			if (entry_of(last, structure_at(structures, id)->key).bytes)
				watch(history, structures, turns[turn], id);
			weights_take(&growth, id);
			weights_take(kept, id);
		}
	}
	weights_free(&growth);
}

// A pile that is nearly empty at the moment, as at the bottom of a sawtooth, is not found again, but keeps its row.
static void keep_emptied_piles(struct history *history, struct watched_pile *earlier, size_t count)
{
	AUTO_MAP watched = {0};
	vector_each(pile, &history->piles)
		map_claim(&watched, pile->key);
	size_t most = history->piles.count + MOST_PILES;
	for (size_t i = 0; i < count; i++) {
		uint64_t bytes = entry_of(vector_last(&history->moments), earlier[i].key).bytes;
		if (bytes < earlier[i].peak_bytes / 2 && history->piles.count < most &&
		    map_claim(&watched, earlier[i].key))
			vector_push(&history->piles, earlier[i]);
		else
			vector_free(&earlier[i].ancestors);
	}
}

static int compare_by_peak(const void *left, const void *right)
{
	const struct watched_pile *a = left, *b = right;
	return a->peak_bytes != b->peak_bytes ? COMPARE(b->peak_bytes, a->peak_bytes) : COMPARE(a->key, b->key);
}

struct error *history_add(struct history *history, struct analysis *analysis, double seconds)
{
	TRY(analysis_complete(analysis));
	struct structures *structures = analysis_structures(analysis);
	struct weights kept = weights_of_kept(structures);
	make_digest(&kept, vector_push(&history->moments,
	                               (struct moment){.seconds = seconds,
	                                               .heap_bytes = structure_at(structures, 0)->bytes}));

	vector_sort(&history->piles, compare_by_peak);
	AUTO_FREE struct watched_pile *earlier = history->piles.items;
	size_t earlier_count = history->piles.count;
	memset(&history->piles, 0, sizeof history->piles);
	watch_piles(history, structures, &kept);
	keep_emptied_piles(history, earlier, earlier_count);
	weights_free(&kept);
	return NULL;
}

void history_free(struct history *history)
{
	vector_each(moment, &history->moments)
		vector_free(&moment->entries);
	vector_each(pile, &history->piles)
		vector_free(&pile->ancestors);
	vector_free(&history->moments);
	vector_free(&history->piles);
	pool_free(&history->pool);
}

double history_span(const struct history *history)
{
	const struct moment *moments = history->moments.items;
	for (size_t i = 1; i < history->moments.count; i++)
		if (!(moments[i].seconds >= moments[i - 1].seconds))
			return 0;
	return history->moments.count > 1 ? vector_last(&history->moments)->seconds - moments[0].seconds : 0;
}

uint64_t *history_series(const struct history *history)
{
	size_t length = history->moments.count;
	uint64_t *series = NEW_ARRAY(uint64_t, history->piles.count * length);
	AUTO_MAP numbers = {0}; // by key, from 1
	for (size_t i = 0; i < history->piles.count; i++) {
		map_put(&numbers, history->piles.items[i].key, i + 1);
		for (size_t moment = 0; moment < length; moment++)
			series[i * length + moment] =
				entry_of(&history->moments.items[moment], history->piles.items[i].key).bytes;
	}
	vector_each(pile, &history->piles) {
		size_t outer = 0;
		vector_each(key, &pile->ancestors)
			outer = outer ?: map_get(&numbers, *key);
		for (size_t moment = 0; outer && moment < length; moment++) {
			uint64_t *bytes = &series[(outer - 1) * length + moment];
			*bytes -= min_u64(*bytes, entry_of(&history->moments.items[moment], pile->key).bytes);
		}
	}
	return series;
}
