// Each scalar of the type gets one weight, for what it holds. A word in a union gets that of its best arm.
#include "typing/weighing/members.h"

#include "debuginfo/variables.h"

#include <math.h>

enum {
	LARGEST_MARK = 2,
	LARGEST_ALIGNMENT = 4096,
	EVERYDAY_INT_BITS = 20,
	EVERYDAY_INTEGER_BITS = 44,
	FEW_ENUMERATORS = 3,
	SHORTEST_COUNTED_TEXT = 4,
	FEWEST_PARTICULAR_MEMBERS = 2,
};

/** One value that is being weighed. */
struct weighing {
	struct weigher *weigher;
	struct sample *sample;
	uint64_t offset;
	struct type *type;

	uint32_t last_target; // a second pointer into one block says little more than the first
	uint64_t text_length; // of the last text that it points at; or 0
	struct range counts;  // of the elements for which the last pointer's target has just the room
	bool has_text_member; // one long text would fill them all
	bool points_at_itself;
	float number_bits, pointer_bits, odd_bits;
	unsigned particular_members;
	float bits_from_ahead; // of the last pointer's target
};

static enum weight weigh_match(const struct type *type)
{
	return type->kind == TYPE_CHAR ? WEIGHT_TARGET_IS_TEXT
	       : type_is_record(type)  ? WEIGHT_TARGET_MATCHES
	                               : WEIGHT_TARGET_IS_SCALARS;
}

static enum weight weigh_supposed_target(struct weighing *weighing, struct type *type, uint64_t depth)
{
	const struct candidate *supposed = weighing->weigher->supposed;
	enum relation relation = candidate_relation(weighing->weigher->catalog, supposed, depth, type);
	bool is_payload = supposed->form == FORM_TAILED && depth > supposed->offset &&
	                  depth <= supposed->offset + supposed->type->size +
	                                   longest_payload_gap(weighing->sample->address + depth);
	bool is_header = supposed->form != FORM_PART && depth == weighing->sample->start;
	if (relation >= RELATION_MEMBER || (relation == RELATION_SPARE && (is_payload || is_header)))
		return WEIGHT_TARGET_IS_ITSELF;
	return relation == RELATION_OTHER && type->kind != TYPE_VOID ? WEIGHT_TARGET_IS_ODD : WEIGHT_POINTER;
}

static enum weight weigh_typed_target(struct weighing *weighing, struct type *type, const struct label *label,
                                      uint64_t depth)
{
	struct catalog *catalog = weighing->weigher->catalog;
	if (!label->type)
		return WEIGHT_POINTER;
	struct candidate known = candidate_of_label(label);
	enum relation relation = candidate_relation(catalog, &known, depth, type);
	if (relation >= RELATION_MEMBER)
		return weigh_match(type);
	if (label->type->kind == TYPE_CHAR && depth == label->offset)
		return WEIGHT_TARGET_IS_ODD;
	if (relation != RELATION_OTHER || type->kind == TYPE_OPAQUE || label->form == FORM_STORAGE ||
	    (depth == label->offset && catalog_contains(catalog, type, 0, label->type)))
		return WEIGHT_POINTER;
	return type_is_record(type) ? WEIGHT_TARGET_DIFFERS : WEIGHT_TARGET_IS_ODD;
}

// Only one level deep, so this ends whatever the target holds.
static void look_ahead(struct weighing *weighing, struct type *type, struct sample *target, uint64_t depth)
{
	struct weigher ahead = *weighing->weigher;
	ahead.looks_ahead = false;
	struct score score = weigh_members(&ahead, type, target, depth, target->most);
	weighing->bits_from_ahead = fminf(fmaxf(score.bits / 2, weight_bits(WEIGHT_TARGET_DIFFERS)),
	                                  weight_bits(WEIGHT_TARGET_LOOKS_RIGHT));
}

static enum weight weigh_untyped_target(struct weighing *weighing, struct type *type, struct sample *target,
                                        uint64_t depth)
{
	struct weigher *weigher = weighing->weigher;
	if (type->kind == TYPE_CHAR)
		return word_is_pointer(sample_word(target, depth)) ? WEIGHT_TARGET_IS_ODD : WEIGHT_POINTER;
	if (!type->size)
		return WEIGHT_POINTER;
	const struct outline *outline = catalog_outline(weigher->catalog, type);
	bool is_start = !depth || depth == weigher->facts->prefix.length;
	if (is_start && depth + outline->least_size > target->most && type->kind != TYPE_UNION)
		return WEIGHT_TARGET_DIFFERS;
	bool may_be_text = outline->slot_count && outline->slots[0].type->kind == TYPE_ARRAY;
	bool needs_long_text =
		is_start && sample_word(target, depth).kind != WORD_TEXT; // a number may look like a short one
	if (!may_be_text && !needs_long_text && sample_text_at(target, depth) >= SHORTEST_TEXT)
		return WEIGHT_TARGET_IS_ODD;
	if (fact_store_has(weigher->facts, target->object, depth, type))
		return weigh_match(type);
	if (weigher->looks_ahead && (type_is_record(type) || type->kind == TYPE_POINTER) &&
	    !(weigher->doubts_lists && type == weighing->type))
		look_ahead(weighing, type, target, depth);
	return is_start && type_is_record(type) && sample_ends_at(target, depth + type->size) ? WEIGHT_TARGET_FITS
	                                                                                      : WEIGHT_POINTER;
}

static enum weight weigh_heap_pointer(struct weighing *weighing, const struct slot *slot, struct word word)
{
	struct weigher *weigher = weighing->weigher;
	const struct graph *graph = weighing->sample->graph;
	struct type *type = slot->target;
	uint64_t address = align_down(word.value, catalog_outline(weigher->catalog, type)->alignment); // flag bits
	uint64_t depth = address - block_start(graph->objects, word.target);
	uint64_t back = 0;
	if (slot->way_back >= 0)
		back = graph_word(graph, word.target, depth + slot->way_back * (uint64_t)graph->word_size);
	if (back && back != weighing->sample->address + weighing->offset + slot->offset - slot->link_inset)
		return WEIGHT_LINK_IS_BROKEN;
	if (weigher->supposed && word.target == weigher->supposed_object) {
		enum weight weight = weigh_supposed_target(weighing, type, depth);
		bool is_repeated =
			weight == WEIGHT_TARGET_IS_ITSELF && slot->is_optional && weighing->points_at_itself;
		weighing->points_at_itself |= weight == WEIGHT_TARGET_IS_ITSELF;
		return is_repeated ? WEIGHT_POINTER : weight;
	}
	if (type->kind == TYPE_VOID)
		return WEIGHT_POINTER;
	if (slot->way_back >= 0)
		return back ? WEIGHT_LINK_LEADS_BACK : WEIGHT_POINTER;
	struct sample target;
	sample_open(graph, word.target, &target);
	uint64_t length = type->kind == TYPE_CHAR ? sample_text_at(&target, depth) : 0;
	weighing->text_length = length ? length : weighing->text_length;
	if (type->size && depth < target.least && target.least > 1)
		weighing->counts = (struct range){(target.least - depth - 1) / type->size,
		                                  (target.most - depth) / type->size + 1};
	if (length)
		return WEIGHT_TARGET_IS_TEXT;
	const struct label *label = typing_label(weigher->typing, word.target);
	struct candidate known = candidate_of_label(label);
	bool is_typed =
		label->form && !(label->form == FORM_TAILED && depth > label->offset &&
	                         candidate_relation(weigher->catalog, &known, depth, type) == RELATION_SPARE);
	enum weight weight = is_typed ? weigh_typed_target(weighing, type, label, depth)
	                              : weigh_untyped_target(weighing, type, &target, depth);
	if (slot->is_internal && weight_bits(weight) < 0 && label->form)
		return WEIGHT_POINTER;
	if (word.target == weighing->last_target && !slot->is_optional) {
		weighing->bits_from_ahead = 0;
		return WEIGHT_POINTER;
	}
	weighing->last_target = slot->is_optional ? weighing->last_target : word.target;
	return weight;
}

static enum weight weigh_static_pointer(struct weighing *weighing, struct type *type, uint64_t address)
{
	struct program *program = weighing->sample->graph->heaps->program;
	uint8_t bytes[2];
	struct variable variable;
	if (type->kind == TYPE_CHAR)
		return program_read(program, address, bytes, sizeof bytes) && text_length(bytes, sizeof bytes)
		               ? WEIGHT_TARGET_IS_TEXT
		               : WEIGHT_POINTER;
	if (type_is_record(type) && address % catalog_outline(weighing->weigher->catalog, type)->alignment)
		return WEIGHT_TARGET_IS_ODD; // in an executable at a low address, many a number seems to point
	if (!type->size || !program_variable_at(program, address, &variable) || !variable.type)
		return WEIGHT_POINTER;
	struct candidate known = {.type = variable.type, .form = FORM_ONE};
	enum relation relation =
		candidate_relation(weighing->weigher->catalog, &known, address - variable.start, type);
	return relation >= RELATION_MEMBER  ? weigh_match(type)
	       : relation == RELATION_OTHER ? WEIGHT_TARGET_IS_ODD
	                                    : WEIGHT_POINTER;
}

static enum weight weigh_function_pointer(struct weighing *weighing, const struct type *type, struct word word)
{
	if (word.kind == WORD_MAPPED) // generated code
		return WEIGHT_TARGET_IS_ODD;
	if (word.kind != WORD_CODE)
		return WEIGHT_IMPOSSIBLE;
	const struct type *signature = program_function_type(weighing->sample->graph->heaps->program, word.value);
	return !signature ? WEIGHT_FUNCTION_UNKNOWN : signature == type ? WEIGHT_FUNCTION_MATCHES : WEIGHT_POINTER;
}

static enum weight weigh_pointer(struct weighing *weighing, const struct slot *slot)
{
	struct word word = sample_word(weighing->sample, weighing->offset + slot->offset);
	struct type *type = slot->target;
	if (slot->is_vtable)
		return word.kind == WORD_STATIC || word.kind == WORD_CODE ? WEIGHT_VTABLE_POINTER
		                                                          : WEIGHT_IMPOSSIBLE;
	if (word.kind == WORD_ZERO)
		return type->kind == TYPE_FUNCTION ? WEIGHT_FUNCTION_IS_NULL : WEIGHT_NONE;
	if (word.kind < WORD_MAPPED) {
		bool is_power_of_two = !(word.value & (word.value - 1));
		if (weighing->type->language == LANGUAGE_RUST && is_power_of_two && word.value <= LARGEST_ALIGNMENT)
			return WEIGHT_NONE; // its pointer to nothing
		if (type->kind == TYPE_VOID)
			return word.kind == WORD_SMALL || slot->is_optional ? WEIGHT_VOID_POINTER_IS_NUMBER
			                                                    : WEIGHT_VOID_POINTER_IS_JUNK;
		int64_t mark = sign_extend(word.value, 8 * slot->type->size);
		return -LARGEST_MARK <= mark && mark <= LARGEST_MARK ? WEIGHT_POINTER_IS_MARK : WEIGHT_IMPOSSIBLE;
	}
	if (type->kind == TYPE_FUNCTION)
		return weigh_function_pointer(weighing, type, word);
	if (word.kind == WORD_HEAP)
		return weigh_heap_pointer(weighing, slot, word);
	if (word.kind == WORD_CODE && program_function_type(weighing->sample->graph->heaps->program, word.value))
		return type->kind == TYPE_VOID ? WEIGHT_NONE : WEIGHT_IMPOSSIBLE;
	return word.kind == WORD_MAPPED ? WEIGHT_POINTER : weigh_static_pointer(weighing, type, word.value);
}

static enum weight weigh_real(uint64_t value, uint64_t size)
{
	float narrow;
	memcpy(&narrow, &value, sizeof narrow);
	bool is_double = size == sizeof(double);
	if ((is_double ? fpclassify(as_double(value)) : fpclassify(narrow)) == FP_SUBNORMAL)
		return WEIGHT_IMPOSSIBLE;
	if (!real_is_everyday(is_double ? as_double(value) : narrow))
		return WEIGHT_ODD_REAL;
	return is_double ? WEIGHT_EVERYDAY_DOUBLE : WEIGHT_EVERYDAY_FLOAT;
}

static enum weight weigh_enum(struct type_table *types, struct type *type, uint64_t value)
{
	if (type_enumerator(types, type, value))
		return WEIGHT_ENUMERATOR;
	uint64_t flags = 0;
	vector_each(enumerator, &type->composition.enumerators)
		flags |= enumerator->value;
	// An enum with few names may be a strong type for any number.
	return value & ~flags && flags && (type->size > 1 || type->composition.enumerators.count > FEW_ENUMERATORS)
	               ? WEIGHT_NO_ENUMERATOR
	               : WEIGHT_NONE;
}

static enum weight weigh_integer(struct weighing *weighing, const struct slot *slot, struct word word,
                                 uint64_t value)
{
	if (value == weighing->text_length && value >= SHORTEST_COUNTED_TEXT) {
		weighing->text_length = 0;
		return WEIGHT_LENGTH_OF_TARGET;
	}
	if (value >= weighing->counts.start && value < weighing->counts.end && value >= SHORTEST_COUNTED_TEXT) {
		weighing->counts = (struct range){0};
		return WEIGHT_CAPACITY_OF_TARGET;
	}
	if (slot->bit_size || slot->type->size < sizeof(uint32_t))
		return word.kind == WORD_TEXT || word.kind == WORD_REAL ? WEIGHT_NONE : WEIGHT_SMALL_PART;
	int64_t number = sign_extend(value, 8 * slot->type->size);
	if (slot->type->size == sizeof(uint32_t)) {
		return llabs(number) < 1 << EVERYDAY_INT_BITS ? WEIGHT_SMALL_NUMBER
		       : word.kind == WORD_SMALL              ? WEIGHT_NONE
		                                              : WEIGHT_LARGE_INT;
	}
	if (word.kind == WORD_PAIR || word.kind == WORD_REAL || word.kind == WORD_TEXT)
		return WEIGHT_ODD_NUMBER;
	return word.kind == WORD_SMALL || (number > 0 && !(number >> EVERYDAY_INTEGER_BITS)) ? WEIGHT_SMALL_NUMBER
	                                                                                     : WEIGHT_NONE;
}

static enum weight weigh_number(struct weighing *weighing, const struct slot *slot)
{
	struct sample *sample = weighing->sample;
	struct type *type = slot->type;
	uint64_t value = slot_value(slot, sample, weighing->offset), word_size = sample->graph->word_size;
	if (!value)
		return WEIGHT_NONE;
	struct word word = sample_word(sample, align_down(weighing->offset + slot->offset, word_size));
	if (type->kind == TYPE_BOOL)
		return value > 1 ? WEIGHT_IMPOSSIBLE : WEIGHT_SMALL_NUMBER;
	if (word_is_pointer(word)) {
		if (word.value <= UINT32_MAX)
			return WEIGHT_ADDRESS_BY_CHANCE;
		// A byte may have been set in a stale pointer, and half a word in the padding after it.
		bool may_be_address =
			type->kind != TYPE_FLOAT && (type->size == word_size || !(slot->offset % word_size));
		return !may_be_address && type->size >= sizeof(uint32_t) ? WEIGHT_IMPOSSIBLE
		       : slot->offset % word_size                        ? WEIGHT_ADDRESS_BY_CHANCE
		                                                         : WEIGHT_ADDRESS_IN_INTEGER;
	}
	if (type->kind == TYPE_FLOAT)
		return weigh_real(value, type->size);
	if (type->kind == TYPE_ENUM)
		return weigh_enum(weighing->weigher->catalog->types, type, value);
	return weigh_integer(weighing, slot, word, value);
}

static enum weight weigh_characters(struct weighing *weighing, const struct slot *slot)
{
	uint64_t offset = weighing->offset + slot->offset;
	if (weighing->has_text_member || slot->type->size <= SHORTEST_TEXT ||
	    slot->type->target == weighing->weigher->catalog->types->byte_type)
		return WEIGHT_NONE;
	uint64_t length = sample_text_at(weighing->sample, offset);
	weighing->has_text_member = length >= SHORTEST_TEXT && length <= slot->type->size;
	return weighing->has_text_member ? WEIGHT_TEXT_MEMBER : WEIGHT_NONE;
}

static struct score weigh_slot(struct weighing *weighing, const struct slot *slot)
{
	weighing->bits_from_ahead = 0;
	enum weight weight = slot->type->kind == TYPE_POINTER ? weigh_pointer(weighing, slot)
	                     : slot->type->kind == TYPE_ARRAY ? weigh_characters(weighing, slot)
	                                                      : weigh_number(weighing, slot);
	if (weight == WEIGHT_SMALL_NUMBER || weight == WEIGHT_SMALL_PART || weight == WEIGHT_EVERYDAY_DOUBLE ||
	    weight == WEIGHT_EVERYDAY_FLOAT) { // most memory is full of them
		weighing->number_bits += weight_bits(weight);
		weight = weighing->number_bits > weight_bits(WEIGHT_MOST_FOR_NUMBERS) ? WEIGHT_NONE : weight;
	}
	if (weight == WEIGHT_POINTER && !slot->is_optional) { // a table of addresses has them everywhere
		weighing->pointer_bits += weight_bits(weight);
		weight = weighing->pointer_bits > weight_bits(WEIGHT_MOST_FOR_POINTERS) ? WEIGHT_NONE : weight;
	}
	struct score score = {.bits = weighing->bits_from_ahead, .impossible = weight == WEIGHT_IMPOSSIBLE};
	score_add(&score, weight);
	if (score.bits >= weight_bits(WEIGHT_STRONG) && weighing->bits_from_ahead > 0)
		score.reason = WEIGHT_TARGET_MATCHES;
	if (!slot->is_optional) {
		weighing->odd_bits += weight == WEIGHT_ODD_NUMBER || weight == WEIGHT_ODD_REAL ? score.bits : 0;
		weighing->particular_members += score.bits >= weight_bits(WEIGHT_STRONG);
	}
	if (weight_bits(weight) <= weight_bits(WEIGHT_OBJECTION))
		score.objections = UINT64_C(1) << (slot->offset >> weighing->sample->graph->word_shift) % 64;
	return score;
}

static void add_member(struct score *score, const struct slot *slot, struct score member)
{
	if (member.objections & score->objections) // one word is one objection
		return;
	if (member.impossible && score->impossible)
		member.bits = weight_bits(WEIGHT_IMPOSSIBLE_AGAIN);
	if (member.impossible && slot->is_vtable) // the constructor always sets it
		member.bits = -INFINITY;
	score_merge(score, member);
}

/** The members of unions that begin in one word. */
struct arms {
	uint64_t word;
	unsigned count;
	struct score best;
};

/** The more arms there are, the likelier one of them matches by chance. */
static void add_best_arm(struct score *score, struct arms arms)
{
	if (arms.count > 1)
		score_add_share(&arms.best, WEIGHT_ARM_DOUBLING, log2f((float)arms.count));
	if (arms.best.bits > 0)
		score_merge(score, arms.best);
}

struct score weigh_members(struct weigher *weigher, struct type *type, struct sample *sample, uint64_t offset,
                           uint64_t end)
{
	const struct outline *outline = catalog_outline(weigher->catalog, type);
	struct weighing weighing = {
		.weigher = weigher, .sample = sample, .offset = offset, .type = type, .last_target = NO_OBJECT};
	struct score score = {0};
	struct arms arms = {0};
	for (const struct slot *slot = outline->slots;
	     slot < outline->slots + outline->slot_count && offset + slot->offset < end; slot++) {
		struct score member = weigh_slot(&weighing, slot);
		if (!slot->is_optional) {
			add_member(&score, slot, member);
			continue;
		}
		if (slot->offset >> sample->graph->word_shift != arms.word) {
			add_best_arm(&score, arms);
			arms = (struct arms){.word = slot->offset >> sample->graph->word_shift};
		}
		arms.count++;
		arms.best = member.bits > arms.best.bits ? member : arms.best;
	}
	add_best_arm(&score, arms);
	// Where other members show the type, many odd numbers are one thing: what the block held before.
	if (weighing.particular_members >= FEWEST_PARTICULAR_MEMBERS)
		score.bits += fmaxf(weight_bits(WEIGHT_MOST_AGAINST_NUMBERS) - weighing.odd_bits, 0);
	return score;
}
