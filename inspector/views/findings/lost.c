// The findings about what no root reaches, which name it by its heads: the objects that nothing points at.
#include "analysis/cycles.h"
#include "views/findings/finder.h"

enum { NEARLY_ALL_PERCENT = 95, OWN_LEAK_PERCENT = 20 };

static void add_unreached(struct finder *finder, const struct weights *weights, uint32_t root, bool is_all)
{
	struct structures *structures = finder->structures;
	bool is_leak = structure_at(structures, root)->state == STATE_LEAKED;
	AUTO(makeup_free) struct makeup makeup = makeup_of_heads(weights, root);
	uint64_t bytes = weights->bytes[root];
	const struct entries *heads = &makeup.entries;
	struct makeup_words words = name_makeup(finder, &makeup, bytes);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "%s%s %s", is_leak ? "is leaked" : "has no known holder",
	            percent_of(heads->retained, bytes) >= NEARLY_ALL_PERCENT ? ":" : ", led by", words.entries);
	uint32_t place = structure_at(structures, heads->part)->largest;
	if (heads->objects > 1 && heads->count == heads->objects &&
	    heads->retained / heads->objects > 2 * ownership_size(structures->ownership, place))
		sentence_add(&sentence, " that keep %s each", human_size(heads->retained / heads->objects).text);
	struct pinned pinned = heads->part == finder->pinned.heads ? finder->pinned : (struct pinned){0};
	if (pinned.count)
		sentence_add(&sentence, ", and %s more (%s) that only stray pointers reach",
		             human_count(pinned.count).text, human_size(pinned.bytes).text);
	const struct cycle *cycle = counted_cycle_of(structures, heads->part);
	if (cycle)
		sentence_add(&sentence, ", in cycles through %s",
		             cycle_name(finder->analysis, cycle, finder->pool));
	if (!pinned.count) // the bulk is measured without those
		sentence_add(&sentence, "%s", words.bulk);
	remark_on_texts(finder, is_all ? root : heads->part, words.is_named, &sentence);
	finder_add(finder, (struct finding){.kind = !is_leak ? "unknown"
	                                            : cycle  ? "cycle"
	                                                     : "leak",
	                                    .bytes = bytes + pinned.bytes,
	                                    .subject = class_at(&finder->analysis->classes, place)->name,
	                                    .explanation = sentence_finish(finder, &sentence),
	                                    .next = is_leak ? (struct next_step){.view = &leaks_view}
	                                                    : tree_of_root(structure_path(structures, root, NULL)),
	                                    .structure = root,
	                                    .place = place});
}

/** The index of the leak with which the heads go. Untyped ones may differ only in size, and so go together. */
static size_t leak_of(const struct structures *structures, const u32_vector *leaks, uint32_t heads)
{
	const struct structure *part = structure_at(structures, heads);
	for (size_t i = 0; i < leaks->count; i++)
		if (leaks->items[i] == heads)
			return i;
	for (size_t i = 0; i < leaks->count; i++) {
		const struct structure *other = structure_at(structures, leaks->items[i]);
		if (counts_keep_step(part->direct, other->direct) ||
		    (!group_is_typed(part->group) && !group_is_typed(other->group)))
			return i;
	}
	return leaks->count;
}

static void find_unreached(struct finder *finder, enum state state, uint64_t least)
{
	const struct structures *structures = finder->structures;
	uint32_t root = structure_of_state(structures, state);
	uint64_t bytes = structure_at(structures, root)->bytes;
	if (!root || bytes < least)
		return;
	uint32_t field = structure_largest_child(structures, root);
	u32_vector leaks = {0}; // each by its largest kind of heads
	structure_children_each(heads, structures, field) {
		const struct structure *part = structure_at(structures, *heads);
		bool is_apart = part->direct >= MANY &&
		                is_notable(part->bytes, NOTABLE_BYTES, bytes, OWN_LEAK_PERCENT) &&
		                part_is_programs_own(structures, *heads) &&
		                leak_of(structures, &leaks, *heads) == leaks.count;
		if (!leaks.count || is_apart)
			vector_push(&leaks, *heads);
	}
	for (size_t i = 0; i < leaks.count; i++) {
		AUTO(weights_free) struct weights weights = weights_of_state(structures, state);
		structure_children_each(heads, structures, field)
			if (leak_of(structures, &leaks, *heads) % leaks.count != i)
				weights_take(&weights, *heads);
		add_unreached(finder, &weights, root, leaks.count == 1);
	}
	vector_free(&leaks);
}

// A few blocks that a thread was moving are not worth a finding. Where no leak can be told, any of them may be one.
void find_leaks(struct finder *finder)
{
	find_unreached(finder, STATE_LEAKED, 1);
	find_unreached(finder, STATE_UNKNOWN, finder->analysis->journal->is_approximate ? 1 : NOTABLE_BYTES);
}
