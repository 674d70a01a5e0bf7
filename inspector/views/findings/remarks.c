// What is odd about a pile. Each remark is drawn from a sample of its objects, and is made only if it holds for
// most.
#include "analysis/damage.h"
#include "base/bitmap.h"
#include "debuginfo/type_names.h"
#include "fields/census.h"
#include "structures/steps.h"
#include "views/findings/finder.h"

enum {
	SMALLEST_SLICED = 256, // bytes of a buffer
	SLICE_RATIO = 8,       // a slice is small if its buffer is that many times longer
	MOST_CURSORS = 2,      // into a sliced buffer, that have no length
	SMALLEST_POPULATION = 8,
	MOST_RIVALS_NAMED = 2,
	FEWEST_ELSEWHERE = 50, // the entries' namesakes are worth a word if there is one for so many entries
};

static bool is_most(uint64_t part, uint64_t whole)
{
	return part > whole / 2;
}

static void remark_on_residency(const struct pile *pile, struct text *sentence)
{
	if (pile->untouched > pile->bytes / 16)
		sentence_add(sentence, "; that is the resident part of %s",
		             human_size(pile->bytes + pile->untouched).text);
}

static void remark_on_capacity(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct entries *bulk = &pile->makeup.bulk;
	uint64_t all = 0, used = 0;
	vector_each(object, &bulk->sample) {
		struct range part = typing_used_part(finder->analysis->typing, *object);
		all += graph_span(finder->analysis->graph, *object);
		used += part.end - part.start;
	}
	uint64_t unused = used < all ? (uint64_t)((double)bulk->shallow * (double)(all - used) / (double)all) : 0;
	if (is_most(unused, pile->bytes))
		sentence_add(sentence, "; %u%% of it is unused capacity", percent_of(unused, pile->bytes));
}

/** The length in the word after a pointer into a buffer, if it is small; else 0. */
static uint64_t slice_length(const struct graph *graph, uint32_t holder, const struct pointer *pointer)
{
	uint64_t length = graph_word(graph, holder, pointer_offset(graph, pointer) + graph->word_size);
	return length <= graph_span(graph, pointer->target) / SLICE_RATIO ? length : 0;
}

static bool leads_into_middle(const struct graph *graph, uint32_t holder, const struct pointer *pointer)
{
	uint64_t depth =
		graph_word(graph, holder, pointer_offset(graph, pointer)) - graph_start(graph, pointer->target);
	return depth > 2 * (uint64_t)graph->word_size && depth < graph_span(graph, pointer->target);
}

// A buffer that many slices lead into is well used, however small each is. So is one that other pointers do.
static void remark_on_slices(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct graph *graph = finder->analysis->graph;
	const struct entries *bulk = &pile->makeup.bulk;
	if (!is_most(bulk->shallow, pile->bytes) || bulk->shallow < bulk->objects * SMALLEST_SLICED ||
	    structure_at(finder->structures, bulk->part)->child_count)
		return;
	AUTO_FREE uint64_t *is_sampled = bitmap_new(graph->object_count),
			   *is_sliced = bitmap_new(graph->object_count);
	vector_each(object, &bulk->sample)
		bitmap_set(is_sampled, *object);
	uint64_t sliced = 0, others = 0, bytes = 0, size = bulk->shallow / bulk->objects;
	for (uint32_t holder = 0; holder < graph->object_count; holder++) {
		// Without a type, a small number follows a pointer by chance, and only many such cases tell.
		if (bulk->objects < SMALLEST_POPULATION && !typing_label(finder->analysis->typing, holder)->name)
			continue;
		pointers_each(pointer, graph, holder) {
			if (!bitmap_get(is_sampled, pointer->target) || pointer->link == LINK_STALE ||
			    !leads_into_middle(graph, holder, pointer))
				continue;
			uint64_t length = slice_length(graph, holder, pointer);
			others += !length;
			sliced += length && bitmap_claim(is_sliced, pointer->target);
			bytes += length;
		}
	}
	if (sliced && others <= MOST_CURSORS * sliced && is_most(sliced, bulk->sample.count) &&
	    bytes / sliced <= size / SLICE_RATIO)
		sentence_add(sentence, "; a slice of %s pins each buffer of %s", human_size(bytes / sliced).text,
		             human_size(size).text);
}

/** The nearest part above the pile of which there are several, and that is no mere array; or 0. */
static uint32_t find_population(const struct structures *structures, uint32_t id)
{
	uint32_t found = 0;
	while ((id = structure_at(structures, id)->parent)) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind != STRUCTURE_PART || part->count < SMALLEST_POPULATION || part->is_array)
			continue;
		if (part_is_programs_own(structures, id))
			return id;
		found = found ? found : id;
	}
	return found;
}

static void remark_on_population(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	uint32_t id = find_population(structures, pile->structure);
	if (!id)
		return;
	const struct structure *part = structure_at(structures, id),
			       *own = structure_at(structures, pile->structure);
	const char *type = part_type_name(structures, id),
		   *name = type ? name_abridge(finder->pool, type) : "entries";
	unsigned percent = percent_of(ownership_retained(structures->ownership, own->largest), own->bytes);
	if (!field_is_lopsided(structures, pile->structure) && own->direct > 1) {
		if (part_is_programs_own(structures, id))
			sentence_add(sentence, ", in %s %s", human_count(part->count).text, name);
	} else if (own->direct == 1 || percent >= 99) {
		sentence_add(sentence, ", all in 1 of %s %s", human_count(part->count).text, name);
	} else {
		sentence_add(sentence, ", %u%% of it in 1 of %s %s", percent, human_count(part->count).text, name);
	}
}

void remark_on_size(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	remark_on_runtime_types(finder, pile, sentence);
	remark_on_runtime_names(finder, pile, sentence);
	remark_on_residency(pile, sentence);
	remark_on_population(finder, pile, sentence);
	remark_on_capacity(finder, pile, sentence);
	remark_on_slices(finder, pile, sentence);
}

// A pointer that the survey demoted says only that another had a better claim. And a word can seem stale for lying
// in a container that we cannot read, so only unused capacity counts.
static void remark_on_weak_links(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	struct ownership *ownership = finder->analysis->ownership;
	const u32_vector *sample = &pile->makeup.entries.sample;
	uint64_t borrowed = 0, unused = 0;
	vector_each(object, sample) {
		uint32_t above = ownership_holder(ownership, ownership_place(ownership, *object)),
			 holder = ownership->nodes[above];
		if (!above || !ownership_is_object(ownership, above) ||
		    heaps_is_mapping(ownership->graph->heaps, holder))
			continue;
		const struct pointer *pointer = ownership_pointer(ownership->graph, holder, *object);
		borrowed += pointer->link == LINK_BORROWED && !pointer->yields;
		unused += pointer->link == LINK_STALE &&
		          pointer_offset(ownership->graph, pointer) >=
		                  typing_used_part(finder->analysis->typing, holder).end;
	}
	if (is_most(borrowed, sample->count))
		sentence_add(
			sentence,
			"; only pointers that do not own lead to them, so they have expired or lost their owner");
	else if (is_most(unused, sample->count))
		sentence_add(sentence, "; only unused capacity leads to them, so they are leaked");
}

static void remark_on_dangling(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const u32_vector *sample = &pile->makeup.entries.sample;
	uint64_t dangling = 0;
	const char *field = NULL;
	vector_each(object, sample) {
		const char *own = damage_dangling_field(finder->analysis, *object);
		field = field ? field : own;
		dangling += own && equal(own, field);
	}
	if (is_most(dangling, sample->count))
		sentence_add(sentence, "; their %s points at freed memory", *field == '.' ? field : "entry");
}

static void remark_on_marker(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	struct marker marker;
	if (finder->query->hides_values ||
	    !marker_find(finder->analysis->typing, &pile->makeup.entries.sample, finder->pool, &marker))
		return;
	sentence_add(sentence, "; about %u%% have %s = %s", marker.percent, marker.field, marker.value);
}

static void remark_on_rivals(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const char *own = structure_path(finder->structures, pile->structure, NULL), *last = NULL;
	size_t named = 0;
	vector_each(rival, &pile->rivals) {
		const char *path = structure_path(finder->structures, rival->holder, rival->step);
		// A buffer's end and capacity, or a list's tail, lie beside the pointer that owns it.
		bool is_beside = step_is_offset(rival->step) &&
		                 rival->holder == structure_at(finder->structures, pile->structure)->parent;
		if (is_beside || path == own || path == last || named == MOST_RIVALS_NAMED)
			continue;
		size_t before = sentence->count;
		sentence_add(sentence, "%s%s", named ? " and " : "; also held by ", path);
		named += sentence->count > before;
		last = path;
	}
}

// The namesakes that another structure holds are as a rule the ones that should be alive.
static void remark_on_namesakes(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	struct structures *structures = finder->structures;
	const struct entries *entries = &pile->makeup.entries;
	if (!part_is_programs_own(structures, entries->part) || entries->count != entries->objects)
		return;
	uint64_t others = 0;
	const struct structure *most = NULL;
	vector_each(part, &structures->list) {
		if (part->kind != STRUCTURE_PART || part->state != STATE_REACHABLE ||
		    part->group != structure_at(structures, entries->part)->group ||
		    structure_is_within(structures, part - structures->list.items, pile->structure))
			continue;
		others += part->count;
		most = !most || part->count > most->count ? part : most;
	}
	if (most && others >= MANY && others >= entries->count / FEWEST_ELSEWHERE && is_most(most->count, others))
		sentence_add(sentence, "; of all %s, %s keeps %s", human_count(entries->count + others).text,
		             structure_path(structures, most->parent, NULL), human_count(most->count).text);
}

void remark_on_holders(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	remark_on_weak_links(finder, pile, sentence);
	remark_on_dangling(finder, pile, sentence);
	remark_on_marker(finder, pile, sentence);
	remark_on_rivals(finder, pile, sentence);
	remark_on_namesakes(finder, pile, sentence);
}

void remark_on_other_type(struct finder *finder, const struct makeup *makeup, struct text *sentence)
{
	const char *name = makeup->other
	                           ? name_abridge(finder->pool, part_type_name(finder->structures, makeup->other))
	                           : NULL;
	if (name && !strstr(text_string(sentence), name))
		sentence_add(sentence, "; with them go %s %s",
		             human_count(structure_at(finder->structures, makeup->other)->count).text, name);
}
