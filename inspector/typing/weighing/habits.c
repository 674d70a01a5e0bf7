#include "typing/weighing/habits.h"

#include <math.h>

enum { HABIT_SLOTS = 32, USUAL_VALUES = 3, FEWEST_FOR_HABIT = 8, VARIED_GROUPS = 4, FEWEST_SET_FOR_PATTERN = 3 };

struct slot_habit {
	uint64_t values[USUAL_VALUES]; // apart from zero
	uint8_t value_count;           // one more than there is room for, if it varies freely
	bool was_zero;
};

struct habit {
	uint64_t count, groups;
	unsigned arrangements; // a bit for each that has been seen
	struct slot_habit slots[HABIT_SLOTS];
};

/** How many of the outline's slots have habits, and lie in the sample. */
static unsigned count_slots(const struct outline *outline, const struct sample *sample, uint64_t offset)
{
	unsigned count = min_u64(outline->slot_count, HABIT_SLOTS);
	while (count && offset + outline->slots[count - 1].offset >= sample->most)
		count--;
	return count;
}

static bool has_value(const struct slot_habit *habit, uint64_t value)
{
	for (unsigned i = 0; i < min_u64(habit->value_count, USUAL_VALUES); i++)
		if (habit->values[i] == value)
			return true;
	return false;
}

enum { HAS_HEADER = 1, IS_ARRAY = 2, HAS_PAYLOAD = 4 };

/** 0 for a plain value. */
static unsigned arrangement_of(const struct candidate *candidate, const struct sample *sample)
{
	bool is_longer = candidate->offset + candidate->type->size < sample_least_with_spare(sample);
	unsigned rest = candidate->form == FORM_ARRAY ? IS_ARRAY : HAS_PAYLOAD;
	return (candidate->offset > sample->start ? HAS_HEADER : 0) | (is_longer ? rest : 0);
}

bool habits_have_arrangement(const struct habits *habits, const struct candidate *candidate,
                             const struct sample *sample)
{
	const struct habit *habit = map_get_pointer(&habits->by_type, candidate->type->id);
	unsigned arrangement = arrangement_of(candidate, sample);
	return habit && arrangement && candidate->form != FORM_PART && habit->arrangements >> arrangement & 1;
}

bool habits_know_arrays(const struct habits *habits, const struct type *type)
{
	const struct habit *habit = map_get_pointer(&habits->by_type, type->id);
	return habit && habit->arrangements >> IS_ARRAY & 1;
}

void habits_learn(struct habits *habits, const struct lesson *lesson, struct sample *sample)
{
	const struct candidate *winner = &lesson->winner;
	struct type *type = winner->type;
	uint64_t offset = winner->offset;
	if (!type_is_record(type))
		return;
	struct habit *habit = map_get_pointer(&habits->by_type, type->id);
	if (!habit)
		map_put_pointer(&habits->by_type, type->id, habit = POOL_NEW(&habits->pool, struct habit));
	habit->count++;
	habit->groups += lesson->is_first_of_group;
	habit->arrangements |= (unsigned)lesson->is_named << arrangement_of(winner, sample);
	const struct outline *outline = catalog_outline(habits->catalog, type);
	for (unsigned i = count_slots(outline, sample, offset); i--;) {
		struct slot_habit *slot = &habit->slots[i];
		uint64_t value = slot_value(&outline->slots[i], sample, offset);
		slot->was_zero |= !value;
		if (!value || slot->value_count > USUAL_VALUES || has_value(slot, value))
			continue;
		if (slot->value_count < USUAL_VALUES)
			slot->values[slot->value_count] = value;
		slot->value_count++;
	}
}

/** Whether the value could tell one derived struct from another. */
static bool is_kind(const struct graph *graph, const struct slot *slot, uint64_t value)
{
	return slot->type->kind == TYPE_ENUM || (slot->target && leads_to_code(graph, value));
}

/** Whether the address leads to the same type as the slot does in other blocks. */
static bool has_usual_target(const struct habits *habits, const struct slot_habit *usual, struct word word)
{
	const struct type *type = word.kind == WORD_HEAP ? typing_label(habits->typing, word.target)->type : NULL;
	for (unsigned i = 0; type && type_is_record(type) && i < min_u64(usual->value_count, USUAL_VALUES); i++) {
		uint32_t other = heaps_object_at(habits->typing->graph->heaps, usual->values[i]);
		if (other != NO_OBJECT && typing_label(habits->typing, other)->type == type)
			return true;
	}
	return false;
}

struct score habits_weigh(const struct habits *habits, struct type *type, struct sample *sample, uint64_t offset)
{
	const struct habit *habit = map_get_pointer(&habits->by_type, type->id);
	struct score score = {0};
	if (!habit)
		return score;
	const struct outline *outline = catalog_outline(habits->catalog, type);
	bool is_settled = habit->count >= FEWEST_FOR_HABIT;
	unsigned set = 0, unusual = 0;
	uint64_t base_size = catalog_base_size(habits->catalog, type);
	for (unsigned i = count_slots(outline, sample, offset); i--;) {
		const struct slot *slot = &outline->slots[i];
		const struct slot_habit *usual = &habit->slots[i];
		if (slot->target && slot->target->kind == TYPE_VOID &&
		    has_usual_target(habits, usual, sample_word(sample, offset + slot->offset)))
			score_add(&score, WEIGHT_USUAL_TARGET);
		if (slot->is_optional || slot->type->kind == TYPE_ARRAY)
			continue;
		uint64_t value = slot_value(slot, sample, offset);
		bool is_pointer = slot->type->kind == TYPE_POINTER, is_free = usual->value_count > USUAL_VALUES;
		set += value != 0;
		// What the type shares with its siblings would else speak for whichever was found first.
		if (slot->offset < base_size && usual->value_count + usual->was_zero == 1 &&
		    value != usual->values[0] && is_kind(sample->graph, slot, usual->values[0])) {
			score = (struct score){0};
			score_add(&score, is_settled ? WEIGHT_OTHER_KIND : WEIGHT_NONE);
			return score;
		}
		if (value && !is_free && has_value(usual, value))
			score_add(&score, is_pointer   ? WEIGHT_USUAL_POINTER
			                  : is_settled ? WEIGHT_USUAL_NUMBER
			                               : WEIGHT_NONE);
		else if (value ? !is_free && !(is_pointer && usual->value_count) : !usual->was_zero)
			unusual++;
	}
	if (is_settled) // the blocks of one group were chosen for being alike
		score_add_share(&score, WEIGHT_UNUSUAL_VALUE,
		                (float)(unusual * min_u64(habit->groups, VARIED_GROUPS)) / VARIED_GROUPS);
	if (is_settled && !unusual && set >= FEWEST_SET_FOR_PATTERN)
		score_add(&score, WEIGHT_USUAL_PATTERN);
	score.bits = fminf(fmaxf(score.bits, weight_bits(WEIGHT_MOST_AGAINST_HABITS)),
	                   weight_bits(WEIGHT_MOST_FOR_HABITS));
	score_add(&score, WEIGHT_TYPE_IS_IN_USE);
	return score;
}

void habits_free(struct habits *habits)
{
	map_free(&habits->by_type);
	pool_free(&habits->pool);
}
