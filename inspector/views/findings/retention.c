// Findings about the piles of objects that are alive, or that are new since the baseline. The largest pile is taken
// out of the heap, with the indexes that serve it, and then the largest of what is left, until all are small.
#include "structures/growth.h"
#include "views/findings/pools.h"

enum {
	NOTABLE_GROWTH = 64 << 10,
	NOTABLE_PERCENT = 10,
	SCATTERED_PERCENT = 20,
	MOST_PILES = 6,
	FEWEST_SHARED_LINKS = 8, // from the sample of a pile to another piece of it
};

typedef VECTOR(struct pile) pile_vector;

static void piles_free(pile_vector *piles)
{
	vector_each(pile, piles) {
		makeup_free(&pile->makeup);
		vector_free(&pile->rivals);
	}
	vector_free(piles);
}

// An index with large keys may have been taken as a pile before its entries were.
static void absorb_index(struct weights *weights, pile_vector *piles, struct pile *pile, uint32_t index)
{
	uint32_t field = structure_at(weights->structures, index)->parent;
	if (structure_is_within(weights->structures, pile->structure, field))
		return;
	pile->bytes += weights_take(weights, field);
	vector_each(earlier, piles) {
		if (earlier != pile && structure_is_within(weights->structures, index, earlier->structure) &&
		    earlier->makeup.entries.objects <= 2 * pile->makeup.entries.objects) {
			pile->bytes += earlier->bytes;
			earlier->bytes = 0;
		}
	}
}

// Without types, the links of two trees through one set of nodes cannot be told from their ways back, and each tree
// gets some of the nodes. So does a free list that runs through a pool's blocks. The pieces point into each other.
static void absorb_pieces(struct weights *weights, struct pile *pile)
{
	const struct structures *structures = weights->structures;
	struct entries *entries = &pile->makeup.entries;
	uint32_t group = structure_at(structures, entries->part)->group;
	if (group_is_typed(group) || entries->objects < MANY)
		return;
	AUTO_MAP seen = {0};
	AUTO_MAP hits = {0};
	vector_each(object, &entries->sample) {
		pointers_each(pointer, structures->ownership->graph, *object) {
			if (object_group(structures->grouping, pointer->target) != group ||
			    pointer->link == LINK_STALE || !map_claim(&seen, pointer->target))
				continue;
			uint32_t id = structures->of_place[ownership_place(structures->ownership, pointer->target)];
			const struct structure *part = structure_at(structures, id);
			map_put(&hits, id, map_get(&hits, id) + 1);
			if (map_get(&hits, id) < FEWEST_SHARED_LINKS || !weights->shallow[id] ||
			    structure_is_within(structures, pile->structure, id))
				continue;
			uint64_t count = (uint64_t)((double)part->count * (double)weights->shallow[id] /
			                                    (double)part->shallow +
			                            0.5);
			entries->count += count;
			entries->objects += part->count;
			entries->shallow += weights->shallow[id];
			pile->bytes += weights_take(weights, id);
		}
	}
}

static pile_vector take_piles(struct finder *finder, struct weights *weights, uint64_t least, bool is_growth)
{
	pile_vector piles = {0};
	for (uint32_t id, taken = 0; taken < MOST_PILES && (id = piles_largest(weights, least / 2)); taken++) {
		if (take_pools(finder, weights, id, least, is_growth))
			continue;
		struct pile *pile =
			vector_push(&piles, (struct pile){.structure = id, .makeup = makeup_of_pile(weights, id)});
		pile->bytes = weights_take(weights, id);
		absorb_pieces(weights, pile);
		rivals_find(weights->structures, id, &pile->makeup.entries, &pile->rivals);
		vector_each(rival, &pile->rivals)
			if (rival->is_index)
				absorb_index(weights, &piles, pile, rival->holder);
	}
	return piles;
}

static const char *name_threads(struct finder *finder, uint32_t id)
{
	const struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	uint32_t root = structure_root(structures, id);
	AUTO_MAP threads = {0};
	for (uint32_t place = 1; structure_at(structures, root)->count > 1 && place < ownership->garbage_start;
	     place++)
		if (structures->of_place[place] == root && ownership_retained(ownership, place))
			map_claim(&threads, graph_root(ownership->graph, ownership->nodes[place])->thread);
	return threads.count > 1 ? pool_format(finder->pool, " in %s threads", human_count(threads.count).text)
	                         : "";
}

static bool is_of_mappings(const struct finder *finder, const struct pile *pile)
{
	return heaps_is_mapping(finder->analysis->heaps,
	                        structure_node(finder->structures, pile->makeup.bulk.part)) &&
	       pile->makeup.bulk.shallow > pile->bytes / 2;
}

static void add_pile(struct finder *finder, const struct pile *pile, bool is_growth)
{
	const char *path = structure_path(finder->structures, pile->structure, NULL);
	const char *threads = name_threads(finder, pile->structure);
	struct makeup_words words = name_makeup(finder, &pile->makeup, pile->bytes);
	AUTO_TEXT sentence = {0};
	if (is_growth)
		text_format(&sentence, "more in %s%s, by %s", path, threads, words.entries);
	else
		text_format(&sentence, "%s%s keeps %s", path, threads, words.entries);
	if (is_of_mappings(finder, pile))
		sentence_add(&sentence, ", in anonymous mappings that belong to no heap");
	remark_on_size(finder, pile, &sentence);
	remark_on_pools(finder, pile, &sentence);
	sentence_add(&sentence, "%s", words.bulk);
	// Names from the debug information say more than quotes, and quotes more than paths of offsets.
	if (words.is_named)
		remark_on_holders(finder, pile, &sentence);
	remark_on_owner(finder, pile->structure, &sentence);
	remark_on_texts(finder, pile->structure, words.is_named, &sentence);
	if (!words.is_named)
		remark_on_holders(finder, pile, &sentence);
	const char *kind = is_growth ? "growth" : is_of_mappings(finder, pile) ? "mapping" : "retention";
	finder_add(finder,
	           (struct finding){.kind = kind,
	                            .bytes = pile->bytes,
	                            .subject = path,
	                            .explanation = sentence_finish(finder, &sentence),
	                            .next = tree_of_root(path),
	                            .structure = pile->structure,
	                            .place = structure_at(finder->structures, pile->makeup.entries.part)->largest});
}

static void add_piles(struct finder *finder, struct weights *weights, uint64_t least, bool is_growth)
{
	AUTO(piles_free) pile_vector piles = take_piles(finder, weights, least, is_growth);
	vector_each(pile, &piles)
		if (pile->bytes >= least)
			add_pile(finder, pile, is_growth);
}

// What is left has no large holder, but it may still be mostly of one kind.
static void add_scattered(struct finder *finder, const struct weights *weights, uint64_t whole)
{
	if (!is_notable(weights->bytes[0], NOTABLE_BYTES, whole, SCATTERED_PERCENT))
		return;
	AUTO(makeup_free) struct makeup makeup = makeup_of_pile(weights, 0);
	const struct entries *entries = &makeup.entries;
	if (!is_notable(entries->retained, NOTABLE_BYTES, whole, SCATTERED_PERCENT))
		return;
	const char *path = structure_path(finder->structures, entries->part, NULL);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "is in %s that many variables hold", name_entries(finder, entries));
	sentence_add(&sentence, ", such as %s", path);
	remark_on_texts(finder, entries->part, entries->name, &sentence);
	uint32_t place = structure_at(finder->structures, entries->part)->largest;
	const char *type = class_at(&finder->analysis->classes, place)->name;
	finder_add(finder, (struct finding){.kind = "retention",
	                                    .bytes = entries->retained,
	                                    .subject = type,
	                                    .explanation = sentence_finish(finder, &sentence),
	                                    .next = {.view = &roots_view, .option = "--type", .argument = type},
	                                    .place = place});
}

void find_piles(struct finder *finder)
{
	AUTO(weights_free) struct weights weights = weights_of_live(finder->structures);
	uint64_t whole = totals_live_bytes(&finder->totals);
	add_piles(finder, &weights, max_u64(NOTABLE_BYTES, whole / 100 * NOTABLE_PERCENT), false);
	add_scattered(finder, &weights, whole);
}

struct error *find_growth(struct finder *finder)
{
	TRY(analysis_complete(finder->query->baseline));
	AUTO(weights_free)
	struct weights weights =
		weights_of_growth(finder->structures, analysis_structures(finder->query->baseline));
	add_piles(finder, &weights, max_u64(NOTABLE_GROWTH, weights.bytes[0] / 100 * NOTABLE_PERCENT), true);
	return NULL;
}
