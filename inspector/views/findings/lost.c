// The finding about leaks, which names them by their heads: the objects that nothing points at.
#include "analysis/cycles.h"
#include "views/findings/finder.h"

enum { NEARLY_ALL_PERCENT = 95 };

// Where nothing is counted, a way back is no reason for the leak.
static const char *name_counted_cycle(struct finder *finder, uint32_t part)
{
	const struct ownership *ownership = finder->analysis->ownership;
	vector_each(cycle, &ownership->cycles)
		if (finder->structures->of_place[cycle->entry] == part)
			return cycle_is_counted(ownership, cycle)
			               ? cycle_name(finder->analysis, cycle, finder->pool)
			               : NULL;
	return NULL;
}

void find_leaks(struct finder *finder)
{
	struct structures *structures = finder->structures;
	uint32_t root = structure_of_state(structures, STATE_LEAKED);
	if (!root || !structure_at(structures, root)->bytes)
		return;
	AUTO(weights_free) struct weights weights = weights_of_state(structures, STATE_LEAKED);
	AUTO(makeup_free) struct makeup makeup = makeup_of_heads(&weights, root);
	uint64_t bytes = weights.bytes[root];
	const struct entries *heads = &makeup.entries;
	struct makeup_words words = name_makeup(finder, &makeup, bytes);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "is leaked%s %s",
	            percent_of(heads->retained, bytes) >= NEARLY_ALL_PERCENT ? ":" : ", led by", words.entries);
	uint32_t place = structure_at(structures, heads->part)->largest;
	if (heads->objects > 1 && heads->count == heads->objects &&
	    heads->retained / heads->objects > 2 * ownership_size(structures->ownership, place))
		sentence_add(&sentence, " that keep %s each", human_size(heads->retained / heads->objects).text);
	const char *cycle = name_counted_cycle(finder, heads->part);
	if (cycle)
		sentence_add(&sentence, ", in cycles through %s", cycle);
	sentence_add(&sentence, "%s", words.bulk);
	remark_on_texts(finder, root, words.is_named, &sentence);
	finder_add(finder, (struct finding){.kind = cycle ? "cycle" : "leak",
	                                    .bytes = bytes,
	                                    .subject = class_at(&finder->analysis->classes, place)->name,
	                                    .explanation = sentence_finish(finder, &sentence),
	                                    .next = {.view = &leaks_view},
	                                    .structure = root,
	                                    .place = place});
}
