// A group's life: it takes members, is judged by samples of them, and passes the verdict on or splits by shape.
#include "typing/groups.h"

#include "debuginfo/variables.h"
#include "typing/bytes.h"

enum { EARLY_COUNT = 2048, SHAPE_BYTES = 128, MAX_SHAPES = 64 };

struct field_summary *group_field(struct typer *typer, uint64_t key)
{
	if (!map_get(&typer->inference->fields, key))
		map_put_pointer(&typer->inference->fields, key, POOL_NEW(&typer->pool, struct field_summary));
	return map_get_pointer(&typer->inference->fields, key);
}

struct group *group_add(struct typer *typer, const struct group *model)
{
	struct group *group = pool_copy(&typer->pool, model, sizeof *model);
	vector_push(&typer->inference->groups, group);
	map_put_pointer(&typer->inference->by_key, group->key, group);
	return group;
}

/** A hash of which words are pointers, and of the functions that they point at. */
static uint64_t shape_of(const struct typer *typer, const struct question *question, uint32_t object)
{
	struct sample sample;
	sample_read(typer, object, question->start,
	            min_u64(SHAPE_BYTES,
	                    max_u64(question->room.least + question->offset * !!question->arm_count + 7, 16)),
	            &sample);
	uint64_t shape = 0;
	for (size_t i = 0; i < sample.size >> typer->graph->word_shift; i++) {
		uint64_t value =
			load_number(sample.bytes + (i << typer->graph->word_shift), typer->graph->word_size);
		if (word_is_pointer(sample.kinds[i]))
			shape = hash_pair(shape + i, sample.kinds[i] == WORD_CODE &&
			                                             program_function_type(typer->program, value)
			                                     ? value
			                                     : 1);
	}
	return shape;
}

static void add_by_shape(struct typer *typer, struct group *whole, uint32_t object)
{
	uint64_t key = hash_pair(whole->key, shape_of(typer, &whole->question, object));
	struct group *group = map_get_pointer(&typer->inference->by_key, key);
	if (!group && whole->shapes >= MAX_SHAPES) {
		key = hash_pair(whole->key, 1);
		group = map_get_pointer(&typer->inference->by_key, key);
	}
	if (!group) {
		whole->shapes++;
		group = group_add(typer, &(struct group){key, whole->question, whole->field, whole->route,
		                                         whole->evidence, .is_shape = true});
	}
	group_add_member(typer, group, object);
}

// Fields that are never set hold something else in each member.
static bool admits(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	unsigned seen = group->verdict.contradictions;
	const struct label *known = typing_label(typer->typing, object);
	if (group->verdict.is_weak && known->form == FORM_PART &&
	    !type_contains(typer->types, group->verdict.type, known->offset - question->start, known->type))
		return false;
	struct match match = match_one(typer, group->verdict.type, object, question->start);
	return match.contradictions <= (seen ? seen + 2 : 0) ||
	       (question->offset && type_is_record(question->base) && match.is_strong);
}

static bool apply_verdict(struct typer *typer, const struct group *group, uint32_t object)
{
	const struct question *question = &group->question;
	struct type *type = group->verdict.type;
	if (question->arm_count) {
		typer_place(typer, &(struct fact){object, question->start + question->offset, type, group->route,
		                                  EVIDENCE_INFERRED});
		return true;
	}
	struct label label = {type, group->verdict.form, EVIDENCE_INFERRED, question->start,
	                      .reason = "no other type matches it, and the objects like it, as well"};
	if (type == question->base)
		label = (struct label){type, label.form, group->evidence, question->start,
		                       .reason = REASON_DECLARED};
	else if (!admits(typer, group, object))
		return false;
	group->field->won++;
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
	const struct question *question = &group->question;
	uint64_t offset = question->start + (question->arm_count ? question->offset : 0);
	for (size_t i = 0; i < count; i++) // unevenly, in case the members alternate
		sample_read(typer, group->members.items[(i * kept + hash_number(i) % (kept - count + 1)) / count],
		            offset, question->room.most, &ret[i]);
	return count;
}

static bool are_all_text(const struct typer *typer, const struct group *group, const struct sample *samples,
                         size_t count)
{
	size_t texts = 0;
	for (size_t i = 0; i < count; i++)
		texts += bytes_are_only_text(typer->graph, samples[i].object, samples[i].offset);
	return !group->question.arm_count && !type_is_record(group->question.base) && 8 * texts >= 7 * count;
}

static void note_rawness(const struct typer *typer, struct group *group, const struct sample *samples, size_t count)
{
	size_t raw = 0;
	for (size_t i = 0; i < count; i++)
		raw += bytes_are_raw(typer->graph, samples[i].object, group->question.start);
	if (group->trials == 1 && !group->is_shape)
		*(4 * raw >= 3 * count ? &group->field->raw : &group->field->structured) += 1;
}

static void split(struct typer *typer, struct group *group, const struct sample *samples, size_t count)
{
	bool is_mixed = false;
	for (size_t i = 1; i < count && !is_mixed && !group->is_shape; i++)
		is_mixed = shape_of(typer, &group->question, samples[i].object) !=
		           shape_of(typer, &group->question, samples[0].object);
	if (!is_mixed)
		return;
	group->is_split = true;
	u32_vector members = group->members;
	group->members = (u32_vector){0};
	vector_each(member, &members)
		add_by_shape(typer, group, *member);
	vector_free(&members);
}

bool group_is_of_one_kind(struct typer *typer, const struct group *group)
{
	const struct question *question = &group->question;
	const struct field_summary *field = group->field;
	if (!field->winner || field->has_rivals || !type_is_record(question->base) || question->arm_count)
		return false;
	// One list may hold many types, so there only a few stragglers go with the majority.
	return layout_of(typer->typing->values, question->base)->tag.type ||
	       (question->offset && 3 * group->members.count <= field->won);
}

void group_judge(struct typer *typer, struct group *group, enum occasion occasion)
{
	AUTO_FREE struct sample *samples =
		reallocate(NULL, min_u64(group->members.count, MAX_SAMPLES) + 1, sizeof *samples);
	size_t count = take_samples(typer, group, samples);
	group->judged_count = occasion == OCCASION_EARLY ? 0 : group->members.count;
	group->judged_at = typer->progress;
	group->trials++;
	if (!count)
		return;
	note_rawness(typer, group, samples, count);
	struct question question = group->question;
	question.expected = group->field->winner ? group->field->winner : question.expected;
	question.is_same_kind = group_is_of_one_kind(typer, group);
	question.is_early = occasion == OCCASION_EARLY;
	question.looks_ahead &= group->trials > 1;
	question.is_last_try = group->trials >= MAX_TRIALS - 1;
	if (!are_all_text(typer, group, samples, count))
		group->verdict = judge(typer, &question, samples, count);
	if (!group->verdict.type) {
		if (occasion == OCCASION_RETRY)
			split(typer, group, samples, count);
		return;
	}
	if (group->verdict.type != question.base && count >= MAX_SAMPLES / 4 && !question.needs_strong_proof) {
		group->field->has_rivals |= group->field->winner && group->field->winner != group->verdict.type;
		group->field->winner = group->verdict.type;
	}
	u32_vector members = group->members;
	group->members = (u32_vector){0};
	vector_each(member, &members)
		group_add_member(typer, group, *member);
	vector_free(&members);
}

void group_add_member(struct typer *typer, struct group *group, uint32_t object)
{
	if (typer_is_typed(typer, object) || (group->verdict.type && apply_verdict(typer, group, object)))
		return;
	if (group->is_split || (group->verdict.type && !group->is_shape)) {
		add_by_shape(typer, group, object);
		return;
	}
	vector_push(&group->members, object);
	if (group->has_fallback)
		group_apply_fallback(typer, group, object);
	else if (group->members.count == EARLY_COUNT && !group->trials && !group->verdict.type)
		group_judge(typer, group, OCCASION_EARLY);
}
