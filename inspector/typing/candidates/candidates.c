#include "typing/candidates/candidates.h"

enum {
	LONGEST_PERIOD = 16, // in words
	WORDS_SEARCHED = 48, // for a period, or for pointers into the block itself
	FEWEST_IN_POOL = 4,
	FEWEST_POINTERS = 5,
	MOST_PAYLOADS = 3,
};

struct listing {
	struct catalog *catalog;
	struct sample *sample;
	candidate_vector *list;
	struct map listed;
};

bool may_leave_spare(struct catalog *catalog, const struct sample *sample, struct type *type, uint64_t offset)
{
	uint64_t step = 2 * (uint64_t)sample->graph->word_size; // memalign() keeps one more than malloc()
	bool is_overaligned = type_alignof(catalog->types, type) > step;
	return offset + type->size + (is_overaligned ? step : 0) >= sample_least_with_spare(sample);
}

struct candidate candidate_value(struct catalog *catalog, const struct sample *sample, struct type *type,
                                 uint64_t offset)
{
	const struct outline *outline = catalog_outline(catalog, type);
	struct candidate candidate = {.type = type, .form = FORM_TAILED, .offset = offset};
	uint64_t end = offset + type->size,
		 least = outline->is_storage ? sample_least_with_spare(sample) : sample->least;
	// To align a value to more than usual, some allocators add the alignment to the size that is asked for.
	uint64_t alignment = type_alignof(catalog->types, type);
	bool is_padded =
		alignment > 2 * (uint64_t)sample->graph->word_size && !offset && !(sample->address % alignment);
	bool fits = end <= sample->most && end + outline->most_extra + (is_padded ? alignment - 1 : 0) >= least;
	bool is_cut_twice = offset > sample->start && offset + outline->least_size > sample->most;
	if (offset < sample->start || offset >= sample->most || is_cut_twice)
		candidate.form = FORM_NONE;
	else if (type->kind == TYPE_OPAQUE || (!outline->is_tail_open && fits))
		candidate.form = FORM_ONE;
	else if (!type_is_record(type) || (outline->is_tail_open && offset + outline->tail_offset > sample->most))
		candidate.form = FORM_NONE;
	return candidate;
}

struct candidate candidate_array(struct catalog *catalog, const struct sample *sample, struct type *type,
                                 uint64_t offset)
{
	const struct outline *outline = catalog_outline(catalog, type);
	bool is_possible = type->size && !outline->is_storage && !outline->most_extra &&
	                   (outline->slot_count || type->size > 1) && offset >= sample->start &&
	                   offset + type->size <= sample->most &&
	                   !(outline->is_tail_open && outline->tail_offset >= type->size);
	if (!is_possible)
		return (struct candidate){.type = type};
	uint64_t end = sample->most - (sample->most - offset) % type->size;
	return (struct candidate){.type = type, .form = FORM_ARRAY, .offset = offset, .end = end};
}

struct candidate candidate_pointers(struct catalog *catalog, const struct typing *typing, struct sample *sample)
{
	const struct candidate none = {0};
	uint64_t word_size = sample->graph->word_size,
		 end = min_u64(sample->least, sample->start + WORDS_SEARCHED * word_size);
	for (uint64_t at = sample->start; at < end; at += word_size)
		if (sample_number(sample, at, word_size) && sample_word(sample, at).kind < WORD_MAPPED)
			return none;
	struct type *type = NULL;
	unsigned count = 0;
	pointers_each(pointer, sample->graph, sample->object) {
		const struct label *label = typing_label(typing, pointer->target);
		if (pointer_offset(sample->graph, pointer) >= sample->least || count == WORDS_SEARCHED)
			break;
		if (!label->name || !label->type || label->is_storage || (type && label->type != type) ||
		    pointer_depth(sample->graph, sample->object, pointer) != label->offset)
			return none;
		type = label->type;
		count++;
	}
	return count < FEWEST_POINTERS
	               ? none
	               : candidate_array(catalog, sample, type_pointer_to(catalog->types, type), sample->start);
}

static void add(struct listing *listing, struct candidate candidate)
{
	if (candidate.form && map_claim(&listing->listed, candidate_key(&candidate)))
		vector_push(listing->list, candidate);
}

static void add_value(struct listing *listing, struct type *type, uint64_t offset)
{
	add(listing, candidate_value(listing->catalog, listing->sample, type, offset));
}

static void add_array(struct listing *listing, struct type *type, uint64_t offset)
{
	add(listing, candidate_array(listing->catalog, listing->sample, type, offset));
}

/** An array of which the value at the offset is a later element. */
static void add_array_around(struct listing *listing, struct type *type, uint64_t offset)
{
	uint64_t start = listing->sample->start;
	if (type->size && offset >= start)
		add_array(listing, type, start + (offset - start) % type->size);
}

static bool fills_as_array(const struct sample *sample, const struct type *type, uint64_t fewest)
{
	uint64_t count = type->size ? (sample->most - sample->start) / type->size : 0;
	return count >= fewest && sample->start + count * type->size >= sample_least_with_spare(sample);
}

/** For a struct that has what a pointer points at in it, and that would then begin at the offset. */
static void add_outer(struct listing *listing, struct type *type, uint64_t offset)
{
	const struct sample *sample = listing->sample;
	if (offset < sample->start)
		return;
	bool fits = offset + catalog_outline(listing->catalog, type)->least_size <= sample->most;
	if (fits && (offset == sample->start || sample_ends_at(sample, offset + type->size)))
		add_value(listing, type, offset);
	bool is_in_step = type->size && (offset - sample->start) % type->size == 0;
	if (is_in_step ? fills_as_array(sample, type, 2) : type->size * FEWEST_IN_POOL * 2 <= sample->most)
		add_array_around(listing, type, offset);
}

static void add_named(struct listing *listing, struct type *type, uint64_t offset)
{
	const struct sample *sample = listing->sample;
	if (type_is_record(type) || type->kind == TYPE_OPAQUE || offset + 2 * type->size > sample->most)
		add_value(listing, type, offset);
	if (type_is_record(type) || offset + 2 * type->size <= sample->most)
		add_array(listing, type, offset);
	if (offset > sample->start)
		add_array_around(listing, type, offset);
	if (!type_is_record(type))
		return;
	if (offset + type->size <= sample->most &&
	    (offset > sample->start || !may_leave_spare(listing->catalog, sample, type, offset)) &&
	    type->origin.entry && !catalog_outline(listing->catalog, type)->most_extra)
		add(listing, (struct candidate){.type = type, .form = FORM_PART, .offset = offset});
}

static void add_related(struct listing *listing, struct type *type, uint64_t offset)
{
	struct catalog *catalog = listing->catalog;
	const struct sample *sample = listing->sample;
	if (type->origin.entry && type->size + sample->graph->word_size <= sample->most - sample->start)
		catalog_read(catalog, sample->least - sample->start, sample->most - sample->start);
	members_each(member, catalog->types, type) // only the arm in use may have been allocated
		if (type->kind == TYPE_UNION && offset + type->size > sample->most && type_is_record(member->type))
			add_outer(listing, member->type, offset);
	for (const struct embedding *entry = catalog_embeddings(catalog, type); entry; entry = entry->next)
		if (entry->inset <= offset && entry->outer->size > type->size) // a mere wrapper would say no more
			add_outer(listing, entry->outer, offset - entry->inset);
	for (const struct embedding *entry = catalog_siblings(catalog, type); entry; entry = entry->next)
		if (offset == sample->start && entry->outer->size <= sample->most &&
		    catalog_begin_alike(catalog, entry->outer, type))
			add_outer(listing, entry->outer, offset);
}

/** Where the block has pointers, and where it has what cannot be one. Most structs fail on these alone. */
struct pattern {
	uint64_t pointers, numbers;
};

static struct pattern pattern_at(struct sample *sample, uint64_t offset)
{
	struct pattern pattern = {0};
	unsigned word_size = sample->graph->word_size;
	for (unsigned i = 0; i < CACHED_WORDS && offset + word_size <= sample->most; i++, offset += word_size) {
		struct word word = sample_word(sample, offset);
		pattern.pointers |= (uint64_t)(word_is_pointer(word) && word.value > UINT32_MAX) << i;
		pattern.numbers |= (uint64_t)(word.kind != WORD_ZERO && word.kind < WORD_MAPPED) << i;
	}
	return pattern;
}

// One pointer for which several others make up may be a member that was never set.
static bool may_match(struct listing *listing, struct type *type, struct pattern pattern)
{
	const struct outline *outline = catalog_outline(listing->catalog, type);
	int against = __builtin_popcountll((outline->pointer_words & pattern.numbers) |
	                                   (outline->number_words & pattern.pointers));
	return 2 * against <= __builtin_popcountll(outline->pointer_words & pattern.pointers);
}

static void add_of_size(struct listing *listing, struct range sizes, uint64_t offset,
                        void (*add_one)(struct listing *, struct type *, uint64_t))
{
	type_vector types = {0};
	catalog_of_size(listing->catalog, sizes.start, sizes.end, &types);
	struct pattern pattern = pattern_at(listing->sample, offset);
	vector_each(type, &types)
		if (may_match(listing, *type, pattern))
			add_one(listing, *type, offset);
	vector_free(&types);
}

/** Every struct that would fill the block from the offset on. */
static void add_filling(struct listing *listing, uint64_t offset)
{
	struct sample *sample = listing->sample;
	struct catalog *catalog = listing->catalog;
	uint64_t least = max_u64(sample_least_with_spare(sample), offset + 1);
	add_of_size(listing, (struct range){least - offset, sample->most - offset}, offset, add_value);
	struct pattern pattern = pattern_at(sample, offset);
	vector_each(type, &catalog->tailed)
		if (may_match(listing, *type, pattern))
			add_value(listing, *type, offset);
	vector_each(type, &catalog->variable) {
		if (offset + (*type)->size > sample->most || !may_match(listing, *type, pattern))
			continue;
		add_value(listing, *type, offset);
		if (offset == sample->start && fills_as_array(sample, *type, 2))
			add_array(listing, *type, offset);
	}
}

/** A struct that points at the rest of its own block ends shortly before where it points. */
static void add_headers(struct listing *listing)
{
	struct sample *sample = listing->sample;
	uint64_t word_size = sample->graph->word_size, end = min_u64(sample->least, WORDS_SEARCHED * word_size);
	for (uint64_t at = sample->start, found = 0; at < end && found < MOST_PAYLOADS; at += word_size) {
		struct word word = sample_word(sample, at);
		uint64_t size = word.value - sample->address - sample->start;
		if (word.target != sample->object || word.value <= sample->address + at)
			continue;
		found++;
		uint64_t gap = min_u64(size - 1, longest_payload_gap(word.value));
		add_of_size(listing, (struct range){size - gap, size}, sample->start, add_value);
	}
}

/** The least distance at which the pointers, the doubles and the other numbers recur; 0 if they do not. */
static uint64_t find_period(struct sample *sample)
{
	uint64_t word_size = sample->graph->word_size;
	uint64_t end = min_u64(sample->least + word_size - 1, sample->start + WORDS_SEARCHED * word_size);
	for (uint64_t period = word_size; period <= LONGEST_PERIOD * word_size; period += word_size) {
		unsigned recurring = 0, differing = 0;
		for (uint64_t at = sample->start; at + period + word_size <= end && !differing; at += word_size) {
			struct word one = sample_word(sample, at), other = sample_word(sample, at + period);
			bool is_telling = word_is_pointer(one) || one.kind == WORD_REAL;
			bool is_other_telling = word_is_pointer(other) || other.kind == WORD_REAL;
			if (one.kind != WORD_ZERO && other.kind != WORD_ZERO && (is_telling || is_other_telling))
				*(one.kind == other.kind ? &recurring : &differing) += 1;
		}
		if (recurring && !differing && sample->start + 2 * period <= sample->most)
			return period;
	}
	return 0;
}

/** Arrays whose element has the size at which the contents recur, or the distance between the pointers into it. */
static void add_strided(struct listing *listing, const struct subject *subject)
{
	struct sample *sample = listing->sample;
	uint64_t period = find_period(sample), stride = 0, first = subject->facts[0].offset;
	if (period)
		add_of_size(listing, (struct range){period, period}, sample->start, add_array);
	for (unsigned i = 1; i < subject->fact_count; i++)
		stride = common_divisor(stride, max_u64(first, subject->facts[i].offset) -
		                                        min_u64(first, subject->facts[i].offset));
	if (stride >= sample->graph->word_size && stride * FEWEST_IN_POOL <= sample->most)
		add_of_size(listing, (struct range){stride, stride}, first, add_array_around);
}

static void add_undeclared(struct listing *listing, const struct subject *subject)
{
	struct sample *sample = listing->sample;
	struct type_table *types = listing->catalog->types;
	add_filling(listing, sample->start);
	const struct fact *fact = subject->fact_count ? subject->facts : NULL;
	if (fact && fact->offset > sample->start && fact->offset < sample->most && fact->type->kind == TYPE_VOID)
		add_filling(listing, fact->offset);
	add_headers(listing);
	add_strided(listing, subject);
	if (fact && fact->type->kind == TYPE_CHAR)
		return;
	add_array(listing, types->char_type, sample->start);
	add_array(listing, types->byte_type, sample->start);
}

void candidates_list(struct catalog *catalog, struct subject *subject, enum reach reach, candidate_vector *ret)
{
	struct listing listing = {.catalog = catalog, .sample = &subject->sample, .list = ret};
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++) {
		for (unsigned i = 0; i < fact_type_count(fact); i++) {
			struct type *type = fact_type(fact, i);
			if (reach == REACH_NAMED &&
			    (type->size || type_is_record(type) || type->kind == TYPE_OPAQUE))
				add_named(&listing, type, fact->offset);
			else if (reach == REACH_RELATED && type_is_record(type))
				add_related(&listing, type, fact->offset);
		}
	}
	if (reach == REACH_ALL)
		add_undeclared(&listing, subject);
	map_free(&listing.listed);
}

static enum relation value_relation(struct catalog *catalog, struct type *outer, uint64_t inset, struct type *type)
{
	struct type_table *types = catalog->types;
	bool is_same =
		outer == type || outer->name == type->name || (outer->kind == TYPE_CHAR && type->kind == TYPE_CHAR);
	if (!inset && is_same)
		return RELATION_SAME;
	if (outer->kind == TYPE_CHAR || inset >= outer->size)
		return RELATION_SPARE;
	if (catalog_contains(catalog, outer, inset, type))
		return RELATION_MEMBER;
	if (catalog_contains(catalog, outer, inset, types->char_type) ||
	    catalog_contains(catalog, outer, inset, types->byte_type))
		return type->kind == TYPE_CHAR ? RELATION_MEMBER : inset ? RELATION_SPARE : RELATION_OTHER;
	if (inset) // only the vtable knows where a virtual base is
		return catalog_outline(catalog, outer)->has_vtable && catalog_outline(catalog, type)->has_vtable
		               ? RELATION_SPARE
		               : RELATION_OTHER;
	if (type->kind == TYPE_UNION && catalog_contains(catalog, type, 0, outer))
		return RELATION_MEMBER;
	return catalog_begin_alike(catalog, outer, type) ? RELATION_ALIKE : RELATION_OTHER;
}

enum relation candidate_relation(struct catalog *catalog, const struct candidate *candidate, uint64_t offset,
                                 struct type *type)
{
	if (offset < candidate->offset || (candidate->end && offset >= candidate->end))
		return RELATION_SPARE;
	uint64_t inset = offset - candidate->offset;
	if (candidate->form >= FORM_ARRAY && candidate->type->size)
		return value_relation(catalog, candidate->type, inset % candidate->type->size, type);
	const struct outline *outline = catalog_outline(catalog, candidate->type);
	if (candidate->form != FORM_TAILED || !outline->tail_element || inset < outline->tail_offset || !inset)
		return value_relation(catalog, candidate->type, inset, type);
	enum relation relation = value_relation(catalog, outline->tail_element,
	                                        (inset - outline->tail_offset) % outline->tail_element->size, type);
	if (relation == RELATION_OTHER && inset > outline->tail_offset) // further arrays may follow the tail
		return RELATION_SPARE;
	return relation == RELATION_SAME ? RELATION_MEMBER : relation;
}
