// One object says little about its type; a thousand say a lot. So objects are judged in groups: all of one size
// that one field of one container points at, with the same tag. A group with no clear winner may be a mixture, and
// is split by the shape of its members. A verdict also holds for later members, so a long chain is judged once.
// Only when nothing changes any more do the groups that are left get what is the safest thing to say about them.
#include "base/bitmap.h"
#include "typing/groups.h"

void inference_begin(struct typer *typer)
{
	typer->inference = NEW(struct inference);
	typer->inference->is_waiting = bitmap_new(typer->graph->object_count);
	typer->inference->is_waiting_as_scalar = bitmap_new(typer->graph->object_count);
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
	free(inference->is_waiting_as_scalar);
	free(inference);
	pools_free(typer);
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
			group_judge(typer, group, is_retry ? OCCASION_RETRY : OCCASION_DUE);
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
			group_apply_fallback(typer, group, group->members.items[member]);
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
