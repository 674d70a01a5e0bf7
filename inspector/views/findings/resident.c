// Findings about resident memory that is in no live object of a heap.
#include "views/findings/finder.h"

enum {
	NOTABLE_RESIDENT = 4 * NOTABLE_BYTES,
	FREE_PERCENT = 20,
	MAPPED_PERCENT = 10,
};

// Arenas with a like share of the free memory are one finding: each has stayed at the peak of its own threads.
static const char *name_free_arenas(struct finder *finder, const struct arena_usage *worst, size_t *count)
{
	*count = 0;
	vector_each(arena, &analysis_usage(finder->analysis)->arenas)
		*count += arena->heap == worst->heap && arena->free.resident >= worst->free.resident / 4;
	return *count > 1 ? pool_format(finder->pool, "%zu arenas of %s", *count, worst->heap->walker->name)
	                  : pool_format(finder->pool, "%s %s", worst->heap->walker->name, worst->arena->name);
}

/** Returns whether the finding includes the garbage. */
static bool find_fragmentation(struct finder *finder)
{
	const struct totals *totals = &finder->totals;
	const struct arena_usage *worst = NULL;
	vector_each(arena, &analysis_usage(finder->analysis)->arenas)
		worst = !worst || arena->free.resident > worst->free.resident ? arena : worst;
	if (!worst)
		return false;
	uint64_t garbage = garbage_in_room_to_copy(finder, worst->heap);
	uint64_t bytes = totals->free_resident + garbage;
	if (!is_notable(bytes, NOTABLE_RESIDENT, totals->resident, FREE_PERCENT) ||
	    is_collectors_headroom(finder, worst->heap, bytes))
		return false;
	size_t count;
	const char *arenas = name_free_arenas(finder, worst, &count);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "is free %s, most of it in %s", garbage > bytes / 20 ? "or garbage" : "but resident",
	            arenas);
	if (count > 1 && worst->heap->walker->is_malloc)
		text_add(&sentence, ", each of which keeps its own peak");
	if (worst->arena->can_trim && totals->trimmable > totals->free_resident / 10)
		text_format(&sentence, "; a trim would give back %s", human_size(totals->trimmable).text);
	else if (worst->arena->can_trim)
		text_add(&sentence, "; live objects pin its pages, so a trim would not help");
	remark_on_free_memory(finder, worst->heap, &sentence);
	finder_add(finder,
	           (struct finding){.kind = "fragmentation",
	                            .bytes = bytes,
	                            .subject = arenas,
	                            .explanation = sentence_finish(finder, &sentence),
	                            .next = {.view = totals->trimmable > totals->free_resident / 2 ? &heaps_view
	                                                                                           : &waste_view}});
	return garbage;
}

static void find_garbage(struct finder *finder)
{
	uint64_t bytes = finder->totals.by_state[STATE_GARBAGE];
	uint32_t root = structure_of_state(finder->structures, STATE_GARBAGE);
	if (!root || !is_notable(bytes, NOTABLE_RESIDENT, finder->totals.resident, FREE_PERCENT))
		return;
	AUTO(weights_free) struct weights weights = weights_of_state(finder->structures, STATE_GARBAGE);
	uint32_t most = structure_node(finder->structures, weights_heaviest_child(&weights, root));
	if (is_collectors_headroom(finder, heaps_heap_of(finder->analysis->heaps, most), bytes))
		return;
	AUTO(makeup_free) struct makeup makeup = makeup_of_pile(&weights, root);
	AUTO_TEXT sentence = {0};
	text_add(&sentence, "is garbage that the runtime has not collected yet");
	struct makeup_words words = name_makeup(finder, &makeup, bytes);
	sentence_add(&sentence, ", led by %s", words.entries);
	sentence_add(&sentence, "%s", words.bulk);
	const char *name = structure_at(finder->structures, root)->name;
	finder_add(finder,
	           (struct finding){.kind = "garbage",
	                            .bytes = bytes,
	                            .subject = name,
	                            .explanation = sentence_finish(finder, &sentence),
	                            .next = tree_of_root(name),
	                            .structure = root,
	                            .place = structure_at(finder->structures, makeup.entries.part)->largest});
}

void find_free_memory(struct finder *finder)
{
	if (!find_fragmentation(finder))
		find_garbage(finder);
}

static bool is_explained(const struct finder *finder, uint32_t part)
{
	vector_each(finding, &finder->findings)
		if (finding->structure && !equal(finding->kind, "growth") &&
		    structure_is_within(finder->structures, part, finding->structure))
			return true;
	return false;
}

// Mappings that one structure holds have been reported as its pile. These are the others.
void find_mappings(struct finder *finder)
{
	struct structures *structures = finder->structures;
	uint64_t bytes = 0, count = 0;
	uint32_t largest = 0;
	for (uint32_t id = 1; finder->totals.mapped_bytes && id < structures->list.count; id++) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind != STRUCTURE_PART ||
		    !heaps_is_mapping(finder->analysis->heaps, structure_node(structures, id)) ||
		    is_explained(finder, id))
			continue;
		bytes += part->shallow;
		count += part->count;
		largest = !largest || part->shallow > structure_at(structures, largest)->shallow ? id : largest;
	}
	if (!is_notable(bytes, NOTABLE_RESIDENT, finder->totals.resident, MAPPED_PERCENT))
		return;
	const char *path = structure_path(structures, largest, NULL);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "is in %s anonymous mapping%s outside the heaps; %s holds the most",
	            human_count(count).text, plural(count), path);
	remark_on_texts(finder, largest, false, &sentence);
	finder_add(finder, (struct finding){.kind = "mapping",
	                                    .bytes = bytes,
	                                    .subject = path,
	                                    .explanation = sentence_finish(finder, &sentence),
	                                    .next = tree_of_root(path),
	                                    .structure = largest,
	                                    .place = structure_at(structures, largest)->largest});
}
