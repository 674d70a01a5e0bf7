// One object says little about its type; a thousand say a lot. So objects are judged in groups: all of one size
// that one field of one container points at, with the same tag. A group with no clear winner may be a mixture, and
// is split by the shape of its members. A verdict also holds for later members, so a long chain is judged once.
// Only when nothing changes any more do the groups that are left get what is the safest thing to say about them.
#include "typing/inference.h"

#include "base/bitmap.h"
#include "debuginfo/variables.h"
#include "typing/bytes.h"
#include "typing/judge.h"

enum {
	EARLY_COUNT = 2048,
	MAX_TRIALS = 4,
	LARGEST_INSET = 2048,
	LARGEST_HEADER = 64,
	SHAPE_BYTES = 128,
	MAX_SHAPES = 64
};

/** All that one field of one container points at, whatever its size. */
struct field_summary {
	struct type *winner;           // the last that any of its groups had
	unsigned measured, unmeasured; // groups whose first pointer has their length beside it, or not
	unsigned raw, structured;      // groups
};

struct group {
	uint64_t key;
	struct question question;
	struct field_summary *field;
	struct route route;
	enum evidence evidence; // of the facts
	u32_vector members;

	struct verdict verdict;
	size_t judged_count;
	uint64_t judged_at; // the typer's progress then
	unsigned trials, shapes;
	bool is_split, is_shape, has_fallback;
};

struct inference {
	VECTOR(struct group *) groups;
	struct map by_key, fields;
	uint64_t *is_waiting; // objects in a group that knows no part of them
};

static void add_member(struct typer *typer, struct group *group, uint32_t object);

void inference_begin(struct typer *typer)
{
	typer->inference = NEW(struct inference);
	typer->inference->is_waiting = bitmap_new(typer->graph->object_count);
}

void inference_end(struct typer *typer)
{
	struct inference *inference = typer->inference;
	vector_each(group, &inference->groups)
		vector_free(&(*group)->members);
	vector_free(&inference->groups);
	map_free(&inference->by_key);
	map_free(&inference->fields);
	free(inference->is_waiting);
	free(inference);
	pools_free(typer);
}

static struct group *add_group(struct typer *typer, const struct group *model)
{
	struct group *group = pool_copy(&typer->pool, model, sizeof *model);
	vector_push(&typer->inference->groups, group);
	map_put_pointer(&typer->inference->by_key, group->key, group);
	return group;
}

/** A hash of which words are pointers, and of the functions that they point at. */
static uint64_t shape_of(const struct typer *typer, uint32_t object)
{
	struct sample sample;
	sample_read(typer, object, 0, min_u64(SHAPE_BYTES, max_u64(typer_room(typer, object, 0).least + 7, 16)),
	            &sample);
	uint64_t shape = 0;
	for (size_t i = 0; i < sample.size >> typer->graph->word_shift; i++) {
		uint64_t value =
			load_number(sample.bytes + (i << typer->graph->word_shift), typer->graph->word_size);
		if (sample.kinds[i] != WORD_OTHER && sample.kinds[i] != WORD_MAPPED)
			shape = hash_pair(shape + i, sample.kinds[i] == WORD_CODE &&
			                                             program_function_type(typer->program, value)
			                                     ? value
			                                     : 1);
	}
	return shape;
}

static void add_by_shape(struct typer *typer, struct group *whole, uint32_t object)
{
	uint64_t key = hash_pair(whole->key, shape_of(typer, object));
	struct group *group = map_get_pointer(&typer->inference->by_key, key);
	if (!group && whole->shapes >= MAX_SHAPES) {
		key = hash_pair(whole->key, 1);
		group = map_get_pointer(&typer->inference->by_key, key);
	}
	if (!group) {
		whole->shapes++;
		group = add_group(typer, &(struct group){key, whole->question, whole->field, whole->route,
		                                         whole->evidence, .is_shape = true});
	}
	add_member(typer, group, object);
}

// Fields that are never set hold something else in each member.
static bool admits(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	unsigned seen = group->verdict.contradictions;
	struct match match = match_one(typer, group->verdict.type, object, 0);
	return match.contradictions <= (seen ? seen + 2 : 0) ||
	       (question->offset && type_is_record(question->base) && match.is_strong);
}

static bool apply_verdict(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *type = group->verdict.type;
	if (question->arm_count) {
		typer_place(typer, &(struct fact){object, question->offset, type, group->route, EVIDENCE_INFERRED});
		return true;
	}
	struct label label = {type, group->verdict.form, EVIDENCE_INFERRED,
	                      .reason = "no other type matches it, and the objects like it, as well"};
	if (type == question->base)
		label = (struct label){type, label.form, group->evidence,
		                       .reason = "a pointer of that type points at it"};
	else if (!admits(typer, group, object))
		return false;
	typer_label(typer, object, label, group->route);
	return true;
}

static size_t take_samples(struct typer *typer, struct group *group, struct sample *ret)
{
	size_t kept = 0;
	vector_each(member, &group->members)
		if (!typer_is_typed(typer, *member))
			group->members.items[kept++] = *member;
	group->members.count = kept;
	size_t count = min_u64(kept, MAX_SAMPLES);
	uint64_t offset = group->question.arm_count ? group->question.offset : 0;
	for (size_t i = 0; i < count; i++) // unevenly, in case the members alternate
		sample_read(typer, group->members.items[(i * kept + hash_number(i) % (kept - count + 1)) / count],
		            offset, SAMPLE_BYTES, &ret[i]);
	return count;
}

static bool are_all_text(const struct typer *typer, const struct group *group, const struct sample *samples,
                         size_t count)
{
	size_t texts = 0;
	for (size_t i = 0; i < count; i++)
		texts += bytes_are_only_text(typer->graph, samples[i].object, 0);
	return !group->question.arm_count && !type_is_record(group->question.base) && 8 * texts >= 7 * count;
}

static void note_rawness(const struct typer *typer, struct group *group, const struct sample *samples, size_t count)
{
	size_t raw = 0;
	for (size_t i = 0; i < count; i++)
		raw += bytes_are_raw(typer->graph, samples[i].object);
	if (group->trials == 1 && !group->is_shape)
		*(4 * raw >= 3 * count ? &group->field->raw : &group->field->structured) += 1;
}

static void split(struct typer *typer, struct group *group, const struct sample *samples, size_t count)
{
	bool is_mixed = false;
	for (size_t i = 1; i < count && !is_mixed && !group->is_shape; i++)
		is_mixed = shape_of(typer, samples[i].object) != shape_of(typer, samples[0].object);
	if (!is_mixed)
		return;
	group->is_split = true;
	u32_vector members = group->members;
	group->members = (u32_vector){0};
	vector_each(member, &members)
		add_by_shape(typer, group, *member);
	vector_free(&members);
}

static void judge_group(struct typer *typer, struct group *group, bool may_split)
{
	AUTO_FREE struct sample *samples =
		reallocate(NULL, min_u64(group->members.count, MAX_SAMPLES) + 1, sizeof *samples);
	size_t count = take_samples(typer, group, samples);
	group->judged_count = group->members.count;
	group->judged_at = typer->progress;
	group->trials++;
	if (!count)
		return;
	note_rawness(typer, group, samples, count);
	struct question question = group->question;
	question.expected = group->field->winner ? group->field->winner : question.expected;
	question.looks_ahead &= group->trials > 1;
	question.is_last_try = group->trials >= MAX_TRIALS - 1;
	if (!are_all_text(typer, group, samples, count))
		group->verdict = judge(typer, &question, samples, count);
	if (!group->verdict.type) {
		if (may_split)
			split(typer, group, samples, count);
		return;
	}
	if (group->verdict.type != question.base && count >= MAX_SAMPLES / 4 && !question.needs_strong_proof)
		group->field->winner = group->verdict.type;
	u32_vector members = group->members;
	group->members = (u32_vector){0};
	vector_each(member, &members)
		add_member(typer, group, *member);
	vector_free(&members);
}

static bool is_link(struct typer *typer, struct type *type)
{
	return layout_of(typer->typing, type)->is_recursive && type->size <= 4 * (uint64_t)typer->graph->word_size;
}

static struct label fallback_for_record(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *base = question->base;
	struct room room = typer_room(typer, object, question->offset);
	struct label label = {
		base, FORM_NONE, EVIDENCE_INFERRED, question->offset,
		.reason = "a pointer of that type points at it, and no struct of its size has one there"};
	if (!question->offset && base->size >= room.least && base->size <= room.most)
		return (struct label){base, FORM_ONE, group->evidence,
		                      .reason = "a pointer of that type points at it"};
	if (group->verdict.had_candidates || question->offset > LARGEST_HEADER || base->size > room.most)
		return label;
	if (base->size >= room.least)
		label.form = is_link(typer, base) ? FORM_NONE : FORM_ONE;
	else if (room_fits_array(room, base->size) && !layout_of(typer->typing, base)->is_recursive)
		label.form = question->offset && question->offset % base->size == 0 ? FORM_NONE : FORM_ARRAY;
	else if (!question->offset)
		label.form = FORM_TAILED;
	return label;
}

static struct label fallback_for_bytes(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct graph *graph = typer->graph;
	const struct question *question = &group->question;
	const struct field_summary *field = group->field;
	bool has_pointers = graph_has_pointers(graph, object);
	if (question->base->size && !question->offset)
		return (struct label){question->base, FORM_ARRAY, group->evidence,
		                      .reason = "a pointer of that type points at it"};
	bool is_text = bytes_are_only_text(graph, object, 0);
	if (question->base->kind == TYPE_CHAR && !has_pointers)
		is_text |= question->offset < graph->word_size || bytes_are_text(graph, object, 0) ||
		           (question->offset <= LARGEST_HEADER / 2 &&
		            bytes_are_only_text(graph, object, question->offset));
	else if (question->base->kind == TYPE_VOID && question->offset % graph->word_size &&
	         question->offset <= LARGEST_HEADER / 2)
		is_text |= bytes_are_only_text(graph, object, question->offset);
	if (is_text)
		return (struct label){typer->types->char_type, FORM_ARRAY, EVIDENCE_INFERRED,
		                      .reason = "it holds text"};
	bool is_raw = field->raw >= (field->measured > field->unmeasured ? 1 : 3) &&
	              field->raw >= 4 * field->structured && !question->needs_strong_proof && !question->offset;
	return (struct label){typer->types->byte_type, is_raw ? FORM_ARRAY : FORM_NONE, EVIDENCE_INFERRED,
	                      .reason = "the blocks behind that field have no fixed size and no structure"};
}

static void apply_fallback(struct typer *typer, const struct group *group, uint32_t object)
{
	struct label label = type_is_record(group->question.base) ? fallback_for_record(typer, group, object)
	                                                          : fallback_for_bytes(typer, group, object);
	if (label.form && !typer_is_typed(typer, object))
		typer_label(typer, object, label, group->route);
}

static void add_member(struct typer *typer, struct group *group, uint32_t object)
{
	if (typer_is_typed(typer, object) || (group->verdict.type && apply_verdict(typer, group, object)))
		return;
	if (group->is_split || (group->verdict.type && !group->is_shape)) {
		add_by_shape(typer, group, object);
		return;
	}
	vector_push(&group->members, object);
	if (group->has_fallback)
		apply_fallback(typer, group, object);
	else if (group->members.count == EARLY_COUNT && !group->trials && !group->verdict.type)
		judge_group(typer, group, false);
}

static struct field_summary *field_of(struct typer *typer, uint64_t key)
{
	if (!map_get(&typer->inference->fields, key))
		map_put_pointer(&typer->inference->fields, key, POOL_NEW(&typer->pool, struct field_summary));
	return map_get_pointer(&typer->inference->fields, key);
}

static const struct arm *arms_of_union(struct typer *typer, struct type *type, unsigned *count)
{
	VECTOR(struct arm) arms = {0};
	members_each(member, typer->types, type)
		vector_push(&arms, (struct arm){member->type, member->name});
	*count = arms.count;
	return pool_adopt(&typer->pool, &arms);
}

static struct question ask(struct typer *typer, const struct fact *fact, const struct tag *tag, uint64_t tag_number)
{
	const struct step *step = fact->visit ? fact->visit->step : NULL;
	const struct root *root = fact->route.root == NO_NODE ? NULL : graph_root(typer->graph, fact->route.root);
	const struct module *module =
		root && root->module ? program_module_named(typer->program, root->module) : NULL;
	struct question question = {typer_room(typer, fact->object, 0), fact->type, fact->offset};
	question.looks_ahead = true;
	question.allows_system = module && module_is_system(module);
	question.tag_name = tag->type && tag->type->kind == TYPE_ENUM
	                            ? type_enumerator(typer->types, tag->type, tag_number)
	                            : NULL;
	question.expected = step && !type_is_record(fact->type) ? step->record : NULL;
	if (step && step->kind == STEP_CHOICE && fact->type->kind == TYPE_VOID) {
		question.arms = step->arms;
		question.arm_count = step->arm_count;
	} else if (fact->type->kind == TYPE_UNION && fact->type->size > question.room.most) {
		question.arms = arms_of_union(typer, fact->type, &question.arm_count);
	}
	if (question.arm_count)
		question.room = typer_room(typer, fact->object, fact->offset);
	return question;
}

// The offset is part of what a group shares, so an offset that tells nothing is replaced by one that stands for
// all.
static bool simplify(struct typer *typer, struct fact *fact)
{
	const struct graph *graph = typer->graph;
	if (type_is_record(fact->type))
		return fact->offset <= LARGEST_INSET;
	bool is_flagged = fact->type->kind == TYPE_VOID && fact->offset < graph->word_size && fact->offset &&
	                  !bytes_are_text(graph, fact->object, fact->offset);
	fact->offset = is_flagged ? 0 : min_u64(fact->offset, LARGEST_INSET);
	bool is_choice = fact->visit && fact->visit->step->kind == STEP_CHOICE;
	return bitmap_claim(typer->inference->is_waiting, fact->object) || is_choice;
}

void inference_defer(struct typer *typer, const struct fact *given)
{
	struct fact fact = *given;
	if (type_is_record(fact.type) || fact.type->kind == TYPE_VOID)
		pools_note(typer, &fact);
	if (typer_is_typed(typer, fact.object) || !simplify(typer, &fact))
		return;
	const struct step *step = fact.visit ? fact.visit->step : NULL;
	const struct tag *tag =
		type_is_record(fact.type) || !step ? &layout_of(typer->typing, fact.type)->tag : &step->tag;
	uint64_t tag_number = step && tag == &step->tag
	                              ? tag_value(typer->graph, fact.visit->node, fact.holder_offset, tag)
	                              : tag_value(typer->graph, fact.object, fact.offset, tag);
	tag_number = min_u64(tag_number, UINT8_MAX);
	// Where a tag tells, one field holds the same in every container.
	uint64_t field =
		hash_pair(hash_pair(tag->type && type_is_record(fact.type) ? 0 : fact.route.context, fact.type->id),
	                  tag_number);
	if (step && step->kind == STEP_CHOICE && tag->type)
		field = hash_pair(
			hash_pair(step->arms[0].type->id, (uint64_t)fact.visit->type->id << 32 | step->offset),
			tag_number);
	uint64_t key = hash_pair(field, fact.offset << 40 ^ block_span(typer->graph->objects, fact.object));
	struct group *group = map_get_pointer(&typer->inference->by_key, key);
	if (!group) {
		group = add_group(typer, &(struct group){key, ask(typer, &fact, tag, tag_number),
		                                         field_of(typer, field), fact.route, fact.evidence});
		bool is_measured = typer_count_beside(typer, &fact, group->question.room);
		group->field->measured += is_measured;
		group->field->unmeasured += !is_measured;
	}
	add_member(typer, group, fact.object);
}

static bool is_due(const struct typer *typer, const struct group *group, bool is_retry)
{
	if (!group->members.count || group->verdict.type || group->has_fallback)
		return false;
	if (!group->trials || group->members.count >= 2 * group->judged_count + 1)
		return true;
	return is_retry && group->trials < MAX_TRIALS &&
	       (group->judged_at != typer->progress || group->trials < MAX_TRIALS - 1);
}

/** Returns whether any was due. New groups join the end of the list, so they are met in the same pass. */
static bool judge_due(struct typer *typer, bool is_retry)
{
	bool any = false;
	for (size_t i = 0; i < typer->inference->groups.count; i++) {
		struct group *group = typer->inference->groups.items[i];
		if (is_due(typer, group, is_retry)) {
			judge_group(typer, group, is_retry);
			typer_propagate(typer);
			any = true;
		}
	}
	return any;
}

static void fall_back(struct typer *typer, bool for_records)
{
	for (size_t i = 0, count = typer->inference->groups.count; i < count; i++) {
		struct group *group = typer->inference->groups.items[i];
		if (group->has_fallback || !group->trials || group->is_split ||
		    type_is_record(group->question.base) != for_records)
			continue;
		group->has_fallback = true;
		for (size_t member = 0; member < group->members.count; member++)
			apply_fallback(typer, group, group->members.items[member]);
	}
	typer_propagate(typer);
}

void inference_run(struct typer *typer)
{
	for (bool is_busy = true; is_busy;) {
		typer_propagate(typer);
		uint64_t before = typer->progress;
		pools_judge(typer);
		typer_propagate(typer);
		if (judge_due(typer, false) || judge_due(typer, true))
			continue;
		fall_back(typer, true);
		if (typer->progress == before)
			fall_back(typer, false);
		is_busy = typer->progress != before;
	}
}

// What a module without DWARF holds is most likely of a type that we have never seen.
static uint64_t *find_foreign(const struct typer *typer)
{
	const struct graph *graph = typer->graph;
	uint64_t *is_foreign = bitmap_new(graph->object_count);
	u32_vector stack = {0};
	for (uint32_t node = graph->object_count; node < graph->node_count; node++) {
		const struct root *root = graph_root(graph, node);
		const struct module *module = root->module ? program_module_named(typer->program, root->module) : NULL;
		if (module && !module->dwarf)
			vector_push(&stack, node);
	}
	while (stack.count) {
		uint32_t node = vector_pop(&stack);
		pointers_each(pointer, graph, node)
			if (!typer_is_typed(typer, pointer->target) && bitmap_claim(is_foreign, pointer->target))
				vector_push(&stack, pointer->target);
	}
	vector_free(&stack);
	return is_foreign;
}

void inference_sweep(struct typer *typer)
{
	const struct graph *graph = typer->graph;
	AUTO_FREE uint64_t *is_foreign = find_foreign(typer);
	for (uint32_t object = 0; object < graph->object_count; object++) {
		if (typing_label(typer->typing, object)->form || heaps_is_mapping(graph->heaps, object))
			continue;
		uint64_t key = hash_number(2 * block_span(graph->objects, object) + bitmap_get(is_foreign, object));
		struct group *group = map_get_pointer(&typer->inference->by_key, key);
		if (!group) {
			struct question question = {typer_room(typer, object, 0), typer->types->void_type,
			                            .needs_strong_proof = true, .looks_ahead = !bitmap_get(is_foreign, object)};
			group = add_group(
				typer,
				&(struct group){key, question, field_of(typer, key), {NO_NODE}, .is_split = true});
		}
		add_member(typer, group, object);
	}
	inference_run(typer);
}
