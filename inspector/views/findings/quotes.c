// Remarks that quote the heap: the texts that a pile's objects share, and the name of what holds it. In a program
// without debug information these are often the only words of its own that a finding has.
#include "descriptions/recurring.h"
#include "views/findings/finder.h"

enum {
	FIELDS_TRIED = 12,
	SMALLEST_FIELD = 50, // one part in so many of the pile
	MOST_QUOTES = 5,
	HOLDERS_TRIED = 8,
	NEAR_HOLDERS = 4,
	RESERVED_FOR_TEXTS = 110, // bytes that further or farther names must leave
	MOST_NAMES = 3,
	MOST_NAMES_OF_ONE = 2,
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
		     (sources.items[0].count >= MANY && 2 * source->count >= sources.items[0].count)))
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

static void sources_free(source_vector *sources)
{
	vector_each(source, sources)
		vector_free(&source->sample);
	vector_free(sources);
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

/** Appends the quote to a list that begins with `introduction`, unless the sentence has it or has no room for it.
 */
static bool add_quote(struct finder *finder, const char *introduction, const char *quote, struct text *sentence)
{
	size_t before = sentence->count;
	if (!quote)
		return false;
	const char *words = quote + strspn(quote, "*");
	// Two that differ only in their first character are one text behind a byte for its length.
	if (!has_words(sentence, pool_format(finder->pool, "%.*s", (int)strcspn(words, "*"), words)) &&
	    !has_words(sentence, pool_format(finder->pool, "%s\"", quote + 1)))
		sentence_add(sentence, "%s\"%s\"", introduction, quote);
	return sentence->count > before;
}

typedef void text_finder(struct describer *describer, const uint32_t *objects, size_t count, name_vector *ret);

// The sources take turns, so that the many headers of one do not crowd out the only key of another.
static size_t add_quotes(struct finder *finder, const source_vector *sources, text_finder *find,
                         const char *introduction, size_t most, struct text *sentence)
{
	name_vector texts[FIELDS_TRIED] = {0};
	size_t turns = 0, added = 0;
	for (size_t i = 0; i < sources->count; i++) {
		const u32_vector *sample = &sources->items[i].sample;
		find(finder->structures->describer, sample->items, sample->count, &texts[i]);
		turns = max_u64(turns, texts[i].count);
	}
	for (size_t turn = 0; turn < turns; turn++)
		for (size_t i = 0; i < sources->count && added < most; i++)
			if (turn < texts[i].count)
				added += add_quote(finder, added ? ", " : introduction,
				                   text_quote(finder->pool, texts[i].items[turn]), sentence);
	for (size_t i = 0; i < sources->count; i++)
		vector_free(&texts[i]);
	return added;
}

void remark_on_texts(struct finder *finder, uint32_t structure, bool is_named, struct text *sentence)
{
	// Where the program's own types name the pile, one quote is enough to tell which of them these are.
	if (is_named && (finder->query->hides_values || has_words(sentence, " holding \"")))
		return;
	AUTO(sources_free) source_vector sources = find_largest_sources(finder->structures, structure);
	take_samples(finder->structures, &sources);
	if (!is_named)
		add_label(finder, &sources, sentence);
	if (!finder->query->hides_values) {
		const char *introduction =
			has_words(sentence, " holding \"") ? "; other text in it: " : "; text in it: ";
		size_t most = is_named ? 1 : MOST_QUOTES;
		most -= add_quotes(finder, &sources, describe_texts, introduction, most, sentence);
		if (!is_named && most)
			add_quotes(finder, &sources, describe_target_texts, "; it points at ", most, sentence);
	}
}

// A pile that is spread over the entries of an outer collection may be large because those are so many.
void remark_on_outer_entries(struct finder *finder, uint32_t id, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	const struct structure *field = structure_at(structures, id);
	if (finder->query->hides_values || field->kind != STRUCTURE_FIELD || field->direct < MANY ||
	    field_is_lopsided(structures, id))
		return;
	AUTO(sources_free) source_vector sources = {0};
	for (const struct structure *part = structure_at(structures, field->parent);
	     part->kind == STRUCTURE_PART && part->count >= MANY && sources.count < NEAR_HOLDERS;
	     part = structure_at(structures, structure_at(structures, part->parent)->parent))
		vector_push(&sources, (struct source){.key = source_key(part),
		                                      .count = structure_at(structures, part->parent)->count});
	take_samples(structures, &sources);
	for (size_t level = sources.count; level--;) {
		source_vector holders = {.items = &sources.items[level], .count = 1};
		const char *introduction =
			pool_format(finder->pool, "; its %s holders have the text ",
		                    human_count(min_u64(field->direct, holders.items->count)).text);
		if (add_quotes(finder, &holders, describe_texts, introduction, MOST_NAMES, sentence) ||
		    add_quotes(finder, &holders, describe_target_texts, introduction, MOST_NAMES, sentence))
			return;
	}
}

/** The nearest object above the place that is not in the field; 0 if it is a root. */
static uint32_t holder_outside(const struct structures *structures, uint32_t place, uint32_t field)
{
	const struct ownership *ownership = structures->ownership;
	while (place && structure_is_within(structures, structures->of_place[place], field))
		place = ownership_holder(ownership, place);
	return place && ownership_is_object(ownership, place) ? place : 0;
}

// The name of one holder among many that hold as much would mislead. So would that of a neighbour in its list.
static u32_vector find_single_holders(const struct finder *finder, uint32_t field)
{
	const struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	u32_vector holders = {0}; // places, the nearest first
	AUTO_MAP parts = {0};
	uint32_t place = holder_outside(structures, structure_at(structures, field)->largest, field);
	bool is_single = structure_at(structures, field)->direct == 1 || field_is_lopsided(structures, field);
	while (holders.count < HOLDERS_TRIED && place && ownership_is_object(ownership, place)) {
		const struct structure *part = structure_at(structures, structures->of_place[place]);
		uint32_t object = ownership->nodes[place];
		is_single |= part->count == 1;
		if (!is_single || heaps_is_collected(ownership->graph->heaps, object) ||
		    graph_runtime_type(ownership->graph, object)->is_builtin)
			break;
		if (map_claim(&parts, structures->of_place[place]))
			vector_push(&holders, place);
		// A few structs of one size on the way are as a rule different things, with others between them.
		place = part->count < MANY / 2 ? ownership_holder(ownership, place)
		                               : holder_outside(structures, place, part->parent);
	}
	return holders;
}

static void add_given_names(struct finder *finder, const u32_vector *holders, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	size_t added = 0;
	vector_each(place, holders) {
		const struct structure *part = structure_at(structures, structures->of_place[*place]);
		uint32_t object = structures->ownership->nodes[*place];
		// The path says all there is to say about the only object of a declared type.
		const struct type *type = typing_label(finder->analysis->typing, object)->type;
		bool is_declared = type && type->origin.entry;
		name_vector names = {0};
		if (!part->is_array && !(is_declared && part->count == 1))
			describe_given_names(structures->describer, object, &names);
		size_t most = is_declared ? 1 : min_u64(added + MOST_NAMES_OF_ONE, MOST_NAMES);
		for (size_t i = 0; i < names.count && added < most; i++)
			if ((!added && place - holders->items < NEAR_HOLDERS) ||
			    sentence->count + RESERVED_FOR_TEXTS <= LONGEST_EXPLANATION)
				added += add_quote(finder, added ? ", " : "; its holder has the text ",
				                   names.items[i], sentence);
		vector_free(&names);
	}
}

// Where the path ends in offsets, the pile may lie deep in a library's own structures.
static void add_library(struct finder *finder, const u32_vector *holders, struct text *sentence)
{
	vector_each(place, holders) {
		uint32_t object = finder->structures->ownership->nodes[*place];
		if (typing_label(finder->analysis->typing, object)->name)
			return;
		const struct module *module = describe_objects(finder->structures->describer, &object, 1).module;
		if (!module)
			continue;
		if (!module->is_executable && !module_is_system(module) && !has_words(sentence, module->name))
			sentence_add(sentence, "; its holder is from %s", module->name);
		return;
	}
}

void remark_on_owner(struct finder *finder, uint32_t structure, struct text *sentence)
{
	if (structure_at(finder->structures, structure)->kind != STRUCTURE_FIELD)
		return;
	u32_vector holders = find_single_holders(finder, structure);
	size_t before = sentence->count;
	if (!finder->query->hides_values)
		add_given_names(finder, &holders, sentence);
	if (sentence->count == before && before + RESERVED_FOR_TEXTS <= LONGEST_EXPLANATION)
		add_library(finder, &holders, sentence);
	vector_free(&holders);
}

void remark_on_largest_pile(struct finder *finder, uint32_t root, uint64_t bytes, struct text *sentence)
{
	vector_each(finding, &finder->findings) {
		if (finding->structure && equal(finding->kind, "retention") &&
		    explains_most(finding->bytes, bytes)) {
			remark_on_owner(finder, finding->structure, sentence);
			root = root ? root : finding->structure;
			break;
		}
	}
	if (root)
		remark_on_texts(finder, root, false, sentence);
}

bool remark_on_mapped_texts(struct finder *finder, uint32_t root, struct text *sentence)
{
	const struct structures *structures = finder->structures;
	const struct heaps *heaps = finder->analysis->heaps;
	range_vector mappings = {0};
	uint64_t bytes = 0;
	for (uint32_t object = 0; !finder->query->hides_values && object < heaps->objects.count; object++) {
		if (!heaps_is_mapping(heaps, object) ||
		    !structure_is_within(
			    structures, structures->of_place[ownership_place(structures->ownership, object)], root))
			continue;
		vector_push(&mappings, (struct range){.start = block_start(&heaps->objects, object),
		                                      .end = block_end(&heaps->objects, object)});
		bytes += block_size(&heaps->objects, object);
	}
	name_vector quotes = {0};
	if (explains_most(bytes, structure_at(structures, root)->bytes))
		find_recurring_texts(heaps->snapshot, &mappings, finder->pool, &quotes);
	size_t added = 0;
	for (size_t i = 0; i < quotes.count && added < MOST_QUOTES; i++)
		added += add_quote(finder, added ? ", " : "; its commonest texts: ", quotes.items[i], sentence);
	vector_free(&mappings);
	vector_free(&quotes);
	return added;
}
