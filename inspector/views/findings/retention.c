// Findings about the piles of objects that are alive, or that are new since the baseline.
#include "structures/growth.h"
#include "views/findings/pools.h"

enum {
	NOTABLE_GROWTH = 64 << 10,
	NOTABLE_PERCENT = 10,
	SCATTERED_PERCENT = 20,
};

// Only the threads count whose variable leads towards the pile.
static const char *name_threads(struct finder *finder, uint32_t id)
{
	const struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	uint32_t root = structure_root(structures, id);
	AUTO_MAP threads = {0};
	for (uint32_t place = 1; structure_at(structures, root)->count > 1 && place < ownership->garbage_start;
	     place++) {
		uint32_t holder = ownership_holder(ownership, place), part = structures->of_place[place];
		if (holder && structures->of_place[holder] == root &&
		    (structure_is_within(structures, id, part) || structure_is_within(structures, part, id)))
			map_claim(&threads, graph_root(ownership->graph, ownership->nodes[holder])->thread);
	}
	return threads.count > 1 ? pool_format(finder->pool, " in %s threads", human_count(threads.count).text)
	                         : "";
}

static bool is_of_mappings(const struct finder *finder, const struct pile *pile)
{
	return heaps_is_mapping(finder->analysis->heaps,
	                        structure_node(finder->structures, pile->makeup.bulk.part)) &&
	       pile->makeup.bulk.shallow > pile->bytes / 2;
}

static void begin_sentence(struct finder *finder, const struct pile *pile, bool is_growth, struct text *sentence)
{
	struct structures *structures = finder->structures;
	const char *path = structure_path(structures, pile->structure, NULL);
	text_format(sentence, is_growth ? "more in %s%s" : "%s%s", path, name_threads(finder, pile->structure));
	if (!pile->leader) {
		text_add(sentence, is_growth ? ", by " : " keeps ");
		return;
	}
	const char *way = structure_path_from(structures, pile->structure, pile->leader);
	text_format(sentence, "%s several structures; the largest%s%s, with %u%%, is ",
	            is_growth ? ", in" : " keeps", *way ? ", at " : "", way,
	            percent_of(pile->leader_bytes, pile->bytes));
}

static void add_pile(struct finder *finder, const struct pile *pile, bool is_growth)
{
	const char *path = structure_path(finder->structures, pile->structure, NULL);
	struct makeup_words words = name_makeup(finder, &pile->makeup, pile->bytes);
	AUTO_TEXT sentence = {0};
	begin_sentence(finder, pile, is_growth, &sentence);
	text_add(&sentence, words.entries);
	if (is_of_mappings(finder, pile))
		sentence_add(&sentence, ", in anonymous mappings that belong to no heap");
	remark_on_size(finder, pile, &sentence);
	if (pile->twin)
		sentence_add(&sentence, ", together with %s", structure_path(finder->structures, pile->twin, NULL));
	remark_on_pools(finder, pile, &sentence);
	sentence_add(&sentence, "%s", words.bulk);
	// Names from the debug information say more than quotes, and quotes more than paths of offsets.
	if (words.is_named)
		remark_on_holders(finder, pile, &sentence);
	remark_on_owner(finder, pile->structure, &sentence);
	remark_on_texts(finder, pile->structure, words.is_named, &sentence);
	if (!words.is_named) {
		remark_on_outer_entries(finder, pile->structure, &sentence);
		remark_on_holders(finder, pile, &sentence);
	}
	remark_on_other_type(finder, &pile->makeup, &sentence);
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

struct pool_search {
	struct finder *finder;
	uint64_t least;
	bool is_growth;
};

static bool take_if_pools(void *context, struct weights *weights, uint32_t pile)
{
	const struct pool_search *search = context;
	return take_pools(search->finder, weights, pile, search->least, search->is_growth);
}

static void add_piles(struct finder *finder, struct weights *weights, uint64_t least, bool is_growth)
{
	struct pool_search search = {.finder = finder, .least = least, .is_growth = is_growth};
	AUTO(piles_free)
	pile_vector piles =
		piles_select(weights, least, (struct pile_taker){.take = take_if_pools, .context = &search});
	vector_each(pile, &piles)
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
	weights_drop_untouched(&weights);
	if (finder->pinned.places)
		weights_drop_objects(&weights, finder->pinned.places);
	uint64_t whole = totals_live_bytes(&finder->totals) - weights.untouched[0];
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
