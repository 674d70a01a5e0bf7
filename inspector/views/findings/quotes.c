// Remarks that quote the heap: the texts that a pile's objects share, and the name of what holds it. In a program
// without debug information these are often the only words of its own that a finding has.
#include "views/findings/finder.h"

enum {
	FIELDS_TRIED = 12,
	SMALLEST_FIELD = 50, // one part in so many of the pile
	MOST_QUOTES = 3,
	HOLDERS_TRIED = 4,
};

/** A field's objects of one type, or all its untyped ones. Keys and values are apart, though both are `char[]`. */
struct source {
	uint64_t key, bytes, count;
	uint64_t wait; // objects to pass before the next is sampled
	u32_vector sample;
};

typedef VECTOR(struct source) source_vector;

static uint64_t source_key(const struct structure *part)
{
	return (uint64_t)part->parent << 32 | (group_is_typed(part->group) ? part->group : 0);
}

static int compare_sources(const void *left, const void *right)
{
	const struct source *a = left, *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->key, b->key);
}

static source_vector find_largest_sources(const struct structures *structures, uint32_t pile)
{
	source_vector sources = {0};
	AUTO_MAP numbers = {0};
	u32_vector stack = {0};
	for (vector_push(&stack, pile); stack.count;) {
		uint32_t id = vector_pop(&stack);
		structure_children_each(child, structures, id)
			vector_push(&stack, *child);
		const struct structure *part = structure_at(structures, id);
		if (part->kind != STRUCTURE_PART)
			continue;
		if (!map_get(&numbers, source_key(part))) {
			vector_push(&sources, (struct source){.key = source_key(part)});
			map_put(&numbers, source_key(part), sources.count);
		}
		struct source *source = &sources.items[map_get(&numbers, source_key(part)) - 1];
		source->bytes += part->shallow;
		source->count += part->count;
	}
	vector_free(&stack);
	vector_sort(&sources, compare_sources);
	// A name or a key is small, but there is one for each entry.
	size_t kept = 0;
	vector_each(source, &sources)
		if (kept < FIELDS_TRIED &&
		    (source->bytes >= structure_at(structures, pile)->bytes / SMALLEST_FIELD ||
		     (source->count >= MANY && 2 * source->count >= sources.items[0].count)))
			sources.items[kept++] = *source;
	sources.count = kept;
	return sources;
}

static void take_samples(const struct structures *structures, source_vector *sources)
{
	AUTO_FREE uint8_t *number_of = NEW_ARRAY(uint8_t, structures->list.count); // from 1
	vector_each(source, sources)
		structure_children_each(part, structures, source->key >> 32)
			if (source_key(structure_at(structures, *part)) == source->key)
				number_of[*part] = source - sources->items + 1;
	for (uint32_t place = 1; sources->count && place < structures->ownership->count; place++) {
		uint8_t number = number_of[structures->of_place[place]];
		struct source *source = number ? &sources->items[number - 1] : NULL;
		if (source && !source->wait--) {
			vector_push(&source->sample, structures->ownership->nodes[place]);
			source->wait = source->count / MOST_SAMPLED;
		}
	}
}

static bool has_words(const struct text *sentence, const char *words)
{
	return strstr(text_string(sentence), words);
}

// Blocks without a label of their own are charged to the nearest that have one.
static void add_label(struct finder *finder, const source_vector *sources, struct text *sentence)
{
	const char *first = NULL;
	vector_each(source, sources) {
		if (typing_label(finder->analysis->typing, source->sample.items[0])->name)
			continue;
		const char *label =
			describe_objects(finder->structures->describer, source->sample.items, source->sample.count)
				.label;
		if (label && has_words(sentence, label))
			return;
		first = first ? first : label;
	}
	if (first)
		sentence_add(sentence, "; it includes blocks%s", first);
}

static void add_quotes(struct finder *finder, const source_vector *sources, size_t most, struct text *sentence)
{
	const char *lead = has_words(sentence, " holding \"") ? "; other text in it: " : "; text in it: ";
	name_vector texts = {0};
	vector_each(source, sources)
		describe_texts(finder->structures->describer, source->sample.items, source->sample.count, &texts);
	for (size_t i = 0; most && i < texts.count; i++) {
		const char *quote = text_quote(finder->pool, texts.items[i]);
		size_t before = sentence->count;
		// Two that differ only in their first character are one text behind a byte for its length.
		if (quote && !has_words(sentence, pool_format(finder->pool, "%s\"", quote + 1)))
			sentence_add(sentence, "%s\"%s\"", lead, quote);
		if (sentence->count > before) {
			lead = ", ";
			most--;
		}
	}
	vector_free(&texts);
}

void remark_on_texts(struct finder *finder, uint32_t structure, bool is_named, struct text *sentence)
{
	// Where the program's own types name the pile, one quote is enough to tell which of them these are.
	if (is_named && (finder->query->hides_values || has_words(sentence, " holding \"")))
		return;
	source_vector sources = find_largest_sources(finder->structures, structure);
	take_samples(finder->structures, &sources);
	if (!is_named)
		add_label(finder, &sources, sentence);
	if (!finder->query->hides_values)
		add_quotes(finder, &sources, is_named ? 1 : MOST_QUOTES, sentence);
	vector_each(source, &sources)
		vector_free(&source->sample);
	vector_free(&sources);
}

/** The nearest object above the place that is not in the field; 0 if it is a root. */
static uint32_t holder_outside(const struct structures *structures, uint32_t place, uint32_t field)
{
	const struct ownership *ownership = structures->ownership;
	while (place && structure_is_within(structures, structures->of_place[place], field))
		place = ownership_holder(ownership, place);
	return place && ownership_is_object(ownership, place) ? place : 0;
}

// The name of one holder among many that hold as much would mislead.
void remark_on_owner(struct finder *finder, uint32_t structure, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	const struct graph *graph = finder->analysis->graph;
	uint32_t field = structure, place = structure_at(structures, structure)->largest;
	if (finder->query->hides_values || structure_at(structures, field)->kind != STRUCTURE_FIELD)
		return;
	bool is_single = false;
	for (unsigned tried = 0; tried < HOLDERS_TRIED && (place = holder_outside(structures, place, field));
	     tried++) {
		const struct structure *part = structure_at(structures, structures->of_place[place]);
		uint32_t object = structures->ownership->nodes[place];
		is_single |= part->count == 1 || structure_at(structures, field)->direct == 1 ||
		             field_is_lopsided(structures, field);
		if (!is_single || heaps_is_collected(graph->heaps, object) ||
		    graph_runtime_type(graph, object)->is_builtin)
			return;
		// The path says all there is to say about the only object of a declared type.
		const struct type *type = typing_label(finder->analysis->typing, object)->type;
		bool is_known = part->count == 1 && type && type->origin.entry;
		const char *name =
			part->is_array || is_known ? NULL : describe_given_name(structures->describer, object);
		if (name) {
			sentence_add(sentence, "; its holder has the text \"%s\"", name);
			return;
		}
		field = part->parent;
	}
}
