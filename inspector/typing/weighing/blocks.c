#include "typing/weighing/judged.h"

#include "base/text.h"
#include "debuginfo/packages.h"
#include "typing/facts/tags.h"

#include <ctype.h>

// Only the members in the allocator's slack can tell two types of one size class apart.
static void weigh_fit(struct judged *judged, uint64_t end)
{
	struct sample *sample = judged->sample;
	uint64_t word_size = sample->graph->word_size, after = align_up(end, word_size);
	judged_add(judged, WEIGHT_SIZE_FITS);
	weigh_rarity_of_size(judged);
	if (after + word_size <= sample->most && sample_word(sample, after).kind != WORD_ZERO)
		judged_add(judged, fact_store_sees_owner(judged->weigher->facts, sample, after, sample->most)
		                           ? WEIGHT_OWNER_IN_SLACK
		                           : WEIGHT_SLACK_IN_USE);
	if (after >= sample->least + word_size && sample_word(sample, after - word_size).kind == WORD_ZERO &&
	    !judged->is_named)
		judged_add(judged, WEIGHT_SLACK_IS_ZERO);
}

/** A compiler of C++ leaves out of the DWARF many classes that a unit does not need. A vtable would tell. */
static bool may_be_derived_unseen(const struct judged *judged)
{
	return judged->candidate->type->language != LANGUAGE_C && !judged->outline->has_vtable;
}

static void weigh_payload(struct judged *judged, uint64_t end)
{
	struct type *type = judged->candidate->type;
	struct score before = judged->score;
	judged_add(judged, may_be_derived_unseen(judged) ? WEIGHT_PAYLOAD_OF_CLASS : WEIGHT_PAYLOAD);
	judged_add(judged, catalog_is_base(judged->catalog, type) ? WEIGHT_PAYLOAD_OF_BASE : WEIGHT_NONE);
	weigh_tail_bytes(judged, end, false);
	bool may_be_spare = may_leave_spare(judged->catalog, judged->sample, type, judged->candidate->offset);
	score_add(&before, WEIGHT_SIZE_WITH_SPARE);
	if (may_be_spare && before.bits > judged->score.bits)
		judged->score = before;
}

/** Where a member points into the struct's own bytes at what is no member, the struct has ended. Else 0. */
static uint64_t find_early_end(const struct judged *judged)
{
	const struct candidate *candidate = judged->candidate;
	const struct outline *outline = judged->outline;
	uint64_t end = candidate->offset + candidate->type->size, earliest = end;
	for (const struct slot *slot = outline->slots;
	     slot < outline->slots + outline->slot_count && candidate->offset + slot->offset < earliest; slot++) {
		if (!slot->target || !slot->target->size)
			continue;
		struct word word = sample_word(judged->sample, candidate->offset + slot->offset);
		uint64_t depth = word.value - judged->sample->address;
		if (word.target == judged->sample->object && depth > candidate->offset + slot->offset &&
		    depth < earliest &&
		    candidate_relation(judged->catalog, candidate, depth, slot->target) == RELATION_OTHER)
			earliest = depth;
	}
	return earliest < end ? earliest : 0;
}

static void weigh_value(struct judged *judged)
{
	struct sample *sample = judged->sample;
	const struct outline *outline = judged->outline;
	struct type *type = judged->candidate->type;
	uint64_t offset = judged->candidate->offset, end = offset + type->size, weighed_end = sample->most;
	uint64_t early_end = judged->is_named && type->language == LANGUAGE_C ? find_early_end(judged) : 0;
	if (early_end && weigh_members(judged->weigher, type, sample, offset, sample->most).objections) {
		judged_add(judged, WEIGHT_ENDS_AT_PAYLOAD);
		weighed_end = early_end;
	} else if (outline->is_tail_open) {
		judged_add(judged, judged->is_declared ? WEIGHT_OPEN_TAIL : WEIGHT_UNDECLARED_TAIL);
		float before = judged->score.bits;
		weigh_tail(judged);
		bool is_unexplained = judged->score.bits <= before && end + ALLOCATOR_STEP < sample->least;
		judged_add(judged, is_unexplained && !judged->is_declared ? WEIGHT_UNEXPLAINED_TAIL : WEIGHT_NONE);
	} else if (judged->candidate->form == FORM_ONE) {
		if (judged->is_named || end >= sample->least)
			weigh_fit(judged, min_u64(end + outline->most_extra, sample->most));
	} else if (end > sample->most) {
		bool is_in_last = offset + outline->least_size <= sample->most;
		judged_add(judged, is_in_last                     ? WEIGHT_RESIZED_TAIL
		                   : type->language == LANGUAGE_C ? WEIGHT_CUT_SHORT
		                                                  : WEIGHT_CUT_SHORT_CLASS);
		judged_add(judged, !is_in_last && judged->subject->fact_count &&
		                                   judged->subject->facts[0].claim < CLAIM_DECLARED
		                           ? WEIGHT_CUT_SHORT_UNSURE
		                           : WEIGHT_NONE);
		weighed_end = max_u64(sample->least, offset + 2 * (uint64_t)sample->graph->word_size);
	} else if (outline->tail_element) {
		judged_add(judged, WEIGHT_RESIZED_TAIL);
		weighed_end = offset + outline->tail_offset;
		weigh_tail(judged);
	} else {
		weigh_payload(judged, end);
	}
	judged_add(judged,
	           judged->is_named && seems_abstract(judged->weigher, type) ? WEIGHT_ABSTRACT_BASE : WEIGHT_NONE);
	if (outline->is_link && (offset > sample->start || end < sample->least))
		judged_add(judged, WEIGHT_LINK_ALONE);
	score_merge(&judged->score,
	            weigh_members(judged->weigher, type, sample, offset, min_u64(weighed_end, sample->most)));
}

// Types that nothing declares.

/** Whether the word occurs in the name, and not only in its template arguments. Two letters must be a whole word.
 */
static bool echoes(const char *word, const char *name)
{
	const char *found = word && name ? strcasestr(name, word) : NULL;
	if (!found || memchr(name, '<', found - name))
		return false;
	return strlen(word) > 2 ||
	       ((found == name || !isalpha((unsigned char)found[-1])) && !islower((unsigned char)found[2]));
}

/** A tag of its own, which no declaration of a pointer had shown. */
static bool has_echoing_tag(const struct judged *judged)
{
	const struct outline *outline = judged->outline;
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++) {
		if (slot->type->kind != TYPE_ENUM || slot->is_optional)
			continue;
		AUTO_FREE char *word = tag_word(judged->catalog->types, slot->type,
		                                slot_value(slot, judged->sample, judged->candidate->offset));
		return echoes(word, judged->candidate->type->name);
	}
	return false;
}

static void weigh_names(struct judged *judged)
{
	const char *word = judged->circumstances->tag_word;
	const struct fact *fact = judged->subject->facts;
	bool is_echoed = echoes(word, judged->candidate->type->name);
	for (unsigned i = 0; word && i < fact->arm_count; i++) {
		if (fact->arms[i].type == judged->candidate->type && strcasecmp(word, fact->arms[i].name) == 0) {
			judged_add(judged, WEIGHT_ENUMERATOR_NAMES_ARM);
			return;
		}
		is_echoed |= fact->arms[i].type == judged->candidate->type && echoes(word, fact->arms[i].name);
	}
	is_echoed |= !word && !judged->is_named && catalog_base_size(judged->catalog, judged->candidate->type) &&
	             has_echoing_tag(judged);
	judged_add(judged, is_echoed ? WEIGHT_ENUMERATOR_ECHOES : WEIGHT_NONE);
}

static void weigh_methods(struct judged *judged)
{
	struct methods *methods = judged->weigher->methods;
	const struct outline *outline = judged->outline;
	const struct type *type = judged->candidate->type;
	bool is_own = false, is_argument = false;
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count && !is_own;
	     slot++) {
		if (!slot->target || slot->is_vtable || slot->is_optional || slot->target->kind == TYPE_CHAR)
			continue;
		struct word word = sample_word(judged->sample, judged->candidate->offset + slot->offset);
		is_own = word.kind == (slot->target->kind == TYPE_FUNCTION ? WORD_CODE : WORD_STATIC) &&
		         methods_use(methods, word.value, type);
	}
	const uint64_t *callbacks = judged->circumstances->callbacks;
	for (unsigned i = 0; i < MAX_CALLBACKS && judged->candidate->form != FORM_ARRAY; i++)
		is_argument |= callbacks[i] && methods_use(methods, callbacks[i], type);
	bool may_fill = judged->candidate->form == FORM_ONE || outline->tail_element;
	judged_add(judged, is_own && judged->candidate->form != FORM_PART ? WEIGHT_METHODS_USE_IT
	                   : is_argument && may_fill && type != judged->circumstances->holder
	                           ? WEIGHT_CALLBACK_USES_IT
	                           : WEIGHT_NONE);
}

/** Whether its first member is of that kind and would fill the block too, and the rest is not in use. */
static bool is_idle_wrapper(const struct judged *judged, enum type_kind kind)
{
	struct type *type = judged->candidate->type;
	members_each(member, judged->catalog->types, type) {
		uint64_t end = judged->candidate->offset + member->type->size;
		if (!member->offset && !member->is_base && member->type->kind == kind && !type_is_library(type) &&
		    sample_ends_at(judged->sample, end) &&
		    sample_is_zero(judged->sample, end, judged->candidate->offset + type->size))
			return true;
	}
	return false;
}

/** A struct that has a typed pointer to the type has little need to keep one in a `void *`. */
static bool has_pointer_to(struct catalog *catalog, struct type *holder, const struct type *type)
{
	const struct outline *outline = holder ? catalog_outline(catalog, holder) : NULL;
	for (unsigned i = 0; outline && i < outline->slot_count; i++)
		if (outline->slots[i].target == type && !outline->slots[i].is_optional)
			return true;
	return false;
}

static void weigh_undeclared(struct judged *judged, bool is_particular)
{
	const struct circumstances *circumstances = judged->circumstances;
	struct type *type = judged->candidate->type;
	judged_add(judged, WEIGHT_UNDECLARED);
	const struct fact *fact = judged->subject->fact_count ? judged->subject->facts : NULL;
	bool is_opaque = fact && fact->type->kind == TYPE_OPAQUE; // such a handle is often cast to the real struct
	bool is_generic =
		fact && fact->type->kind == TYPE_CHAR && fact->offset == judged->candidate->offset && // as in old C
		!sample_text_fills(judged->sample, fact->offset, sample_text_at(judged->sample, fact->offset)) &&
		fact_store_sees_owner(judged->weigher->facts, judged->sample, fact->offset,
	                              min_u64(fact->offset + type->size, LONGEST_HEADER));
	if (fact && fact->claim > CLAIM_ARM && !(is_opaque && is_particular) && !is_generic)
		judged_add(judged, WEIGHT_AGAINST_DECLARATION);
	judged_add(judged, is_opaque && !is_particular ? WEIGHT_UNREACHED : WEIGHT_NONE);
	bool is_fixed = judged->candidate->form == FORM_ONE;
	judged_add(judged, circumstances->has_varied_sizes && is_fixed && !is_particular ? WEIGHT_FIXED_AMONG_VARIED
	                                                                                 : WEIGHT_NONE);
	judged_add(judged, circumstances->is_rare && !is_particular ? WEIGHT_UNDECLARED_AND_RARE : WEIGHT_NONE);
	if (circumstances->is_unreached && !is_particular) {
		judged_add(judged, WEIGHT_UNREACHED);
		bool is_in_use = !circumstances->is_rare && judged->is_filled_as_usual;
		judged_add(judged, is_in_use ? WEIGHT_UNREACHED_BUT_IN_USE : WEIGHT_NONE);
	}
	if (circumstances->is_foreign)
		judged_add(judged, is_particular ? WEIGHT_FOREIGN : WEIGHT_VAGUE_AND_FOREIGN);

	judged_add(judged, is_idle_wrapper(judged, TYPE_STRUCT) ? WEIGHT_WRAPPER : WEIGHT_NONE);
	if (type != circumstances->argument && sample_is_blank(judged->sample)) // what lies near cannot name zeros
		return;
	uint32_t file = circumstances->files[0] ? catalog_file(judged->catalog, type) : 0;
	if (type == circumstances->argument)
		judged_add(judged, WEIGHT_TEMPLATE_ARGUMENT);
	else if (type == circumstances->holder)
		judged_add(judged, WEIGHT_HOLDERS_TYPE);
	else if (file && (file == circumstances->files[0] || file == circumstances->files[1]) &&
	         !has_pointer_to(judged->catalog, circumstances->holder, type))
		judged_add(judged, WEIGHT_SAME_FILE);
}

static bool is_claimed_by_program(const struct subject *subject)
{
	for (unsigned i = 0; subject->fact_count && i < fact_type_count(subject->facts); i++) {
		const struct type *type = fact_type(subject->facts, i);
		if (type_is_record(type) ? !type_is_system(type) : type->kind == TYPE_INTEGER)
			return true;
	}
	return false;
}

/** For a type that no pointer names: whether it comes from the same part of the program as the pointer. */
static void weigh_provenance(struct judged *judged, bool is_particular)
{
	const struct circumstances *circumstances = judged->circumstances;
	struct type *type = judged->candidate->type;
	struct type *pointee =
		judged->subject->fact_count ? judged->subject->facts[0].type : judged->catalog->types->void_type;
	if (type_is_system(type) && !circumstances->is_system &&
	    !(judged->is_declared && type_is_system(pointee))) {
		// The C library has thousands of structs, and any block matches some of them.
		bool is_claimed = is_claimed_by_program(judged->subject);
		bool is_undescribed =
			circumstances->is_foreign || is_claimed ||
			(!circumstances->is_unreached && !program_has_own_types(judged->catalog->types->program));
		judged_add(judged, is_undescribed  ? WEIGHT_SYSTEM_TYPE_FOR_FOREIGN
		                   : is_particular ? WEIGHT_SYSTEM_TYPE
		                                   : WEIGHT_VAGUE_SYSTEM_TYPE);
	}
	judged_add(judged, judged->is_declared && is_idle_wrapper(judged, TYPE_ARRAY) ? WEIGHT_CLAIM_ON_WRAPPED
	                                                                              : WEIGHT_NONE);
	if (judged->is_declared && type_is_record(pointee) &&
	    catalog_file(judged->catalog, type) != catalog_file(judged->catalog, pointee) &&
	    judged->subject->facts[0].offset == judged->candidate->offset &&
	    !catalog_wraps(judged->catalog, type, pointee))
		judged_add(judged, WEIGHT_SIBLING_FROM_AFAR);
}

static void weigh_header(struct judged *judged)
{
	const struct candidate *candidate = judged->candidate;
	const struct outline *outline = judged->outline;
	judged_add(judged, type_is_record(candidate->type) ? WEIGHT_HEADER : WEIGHT_HEADER_OF_SCALARS);
	judged_add(judged, candidate->form == FORM_TAILED && !outline->tail_element ? WEIGHT_HEADER_AND_PAYLOAD
	                                                                            : WEIGHT_NONE);
	bool is_counted = false; // as when a node's children lie before it
	for (const struct slot *slot = outline->slots; slot < outline->slots + outline->slot_count; slot++)
		is_counted |= slot_is_number(slot) && slot_value(slot, judged->sample, candidate->offset) *
		                                                      judged->sample->graph->word_size ==
		                                              candidate->offset - judged->sample->start;
	judged_add(judged, is_counted && candidate->form == FORM_ONE ? WEIGHT_COUNTED_FEW : WEIGHT_NONE);
}

static void weigh_contents(struct judged *judged)
{
	const struct candidate *candidate = judged->candidate;
	struct sample *sample = judged->sample;
	struct type *type = candidate->type;
	if (candidate->form == FORM_PART) {
		judged_add(judged, may_be_derived_unseen(judged) ? WEIGHT_CLASS_WITHOUT_DWARF
		                                                 : WEIGHT_STRUCT_WITHOUT_DWARF);
		score_merge(&judged->score,
		            weigh_members(judged->weigher, type, sample, candidate->offset, sample->most));
	} else if (candidate->form == FORM_ARRAY) {
		weigh_array(judged);
	} else if (type->kind == TYPE_OPAQUE) {
		judged_add(judged, WEIGHT_OPAQUE);
	} else {
		weigh_value(judged);
	}
	if (candidate->form != FORM_PART && candidate->offset > sample->start)
		weigh_header(judged);
	if (!judged->is_named && habits_have_arrangement(judged->weigher->habits, candidate, sample))
		judged_add(judged, WEIGHT_USUAL_ARRANGEMENT);
	if (!judged->is_declared && sample_is_blank(sample)) // it is filled like no type, and like any
		return;
	struct score habits = habits_weigh(judged->weigher->habits, type, sample, candidate->offset);
	judged->is_filled_as_usual = habits.bits > weight_bits(WEIGHT_USUAL_PATTERN);
	score_merge(&judged->score, habits);
}

struct score weigh_block(struct weigher *weigher, const struct candidate *candidate, struct subject *subject,
                         const struct circumstances *circumstances)
{
	struct weigher supposing = *weigher;
	supposing.supposed = candidate;
	supposing.doubts_lists = circumstances->is_foreign;
	supposing.supposed_object = subject->sample.object;
	struct judged judged = {.weigher = &supposing,
	                        .catalog = weigher->catalog,
	                        .candidate = candidate,
	                        .outline = catalog_outline(weigher->catalog, candidate->type),
	                        .subject = subject,
	                        .sample = &subject->sample,
	                        .circumstances = circumstances};
	weigh_facts(&judged);
	if (candidate->type->kind == TYPE_CHAR) {
		weigh_bytes(&judged);
		return judged.score;
	}
	weigh_contents(&judged);
	weigh_names(&judged);
	if (!judged.is_named)
		weigh_methods(&judged);
	bool is_particular = weight_bits(judged.score.reason) >= weight_bits(WEIGHT_STRONG);
	if (!judged.is_declared)
		weigh_undeclared(&judged, is_particular);
	if (!judged.is_named)
		weigh_provenance(&judged, is_particular);
	return judged.score;
}
