#include "ui/gate.h"

#include "base/bitmap.h"
#include "base/text.h"
#include "ui/messages.h"

// A name such as char[] is no expression, and a run that has no such object must not fail for that.
static void select_suppressed(const struct gate *gate, struct analysis *analysis, uint64_t *ret)
{
	vector_each(pattern, &gate->suppressed) {
		AUTO_FREE uint64_t *selected = NULL;
		struct error *error = query_select(&(struct query){analysis, .type = *pattern}, &selected);
		if (error) {
			journal_warn(analysis->journal,
			             "--suppress '%s' is neither a type here nor a regular expression", *pattern);
			error_destroy(error);
		}
		for (size_t i = 0; selected && i <= analysis->ownership->count / 64; i++)
			ret[i] |= selected[i];
	}
}

// A leak counts if a path leads to it from an entry without passing a suppressed object. In a cycle any member
// could have been the entry, so an entry that lies on one with a suppressed object is suppressed too.
static bool reaches_back(const struct ownership *ownership, const uint64_t *suppressed, const struct cycle *cycle)
{
	for (uint32_t place = cycle->holder; place; place = ownership_holder(ownership, place))
		if (bitmap_get(suppressed, place))
			return true;
	return false;
}

static void count_leaks(const struct gate *gate, struct analysis *analysis, struct total *ret)
{
	struct ownership *ownership = analysis->ownership;
	AUTO_FREE uint64_t *is_done = bitmap_new(ownership->count);
	select_suppressed(gate, analysis, is_done);
	vector_each(cycle, &ownership->cycles)
		if (gate->suppressed.count && reaches_back(ownership, is_done, cycle))
			bitmap_set(is_done, cycle->entry);
	u32_vector stack = {0};
	for (uint32_t place = ownership->leaks_start; place < ownership->count; place++)
		if (ownership_is_entry(ownership, place) && bitmap_claim(is_done, place))
			vector_push(&stack, place);
	while (stack.count) {
		uint32_t place = vector_pop(&stack);
		ret->count++;
		ret->bytes += ownership_size(ownership, place);
		pointers_each(pointer, analysis->graph, ownership->nodes[place]) {
			uint32_t target = ownership_place(ownership, pointer->target);
			if (target >= ownership->leaks_start && bitmap_claim(is_done, target))
				vector_push(&stack, target);
		}
	}
	vector_free(&stack);
}

static struct error *check_leaks(const struct gate *gate, struct analysis *analysis, bool *ret)
{
	if (analysis->snapshot->lost.count)
		return error_new("--fail-on leaks cannot be decided, because part of the memory is missing; use a "
		                 "whole core");
	struct total leaks = {0};
	count_leaks(gate, analysis, &leaks);
	if (leaks.bytes > gate->allowed_leaks) {
		say("failed: %s leaked in %s object%s; --view leaks lists them", human_size(leaks.bytes).text,
		    human_count(leaks.count).text, plural(leaks.count));
		*ret = true;
	}
	return NULL;
}

static struct error *check_growth(const struct gate *gate, const struct query *query, bool *ret)
{
	TRY(analysis_complete(query->baseline));
	uint64_t now = totals_live_bytes(analysis_totals(query->analysis));
	uint64_t before = totals_live_bytes(analysis_totals(query->baseline));
	if (now > before + gate->allowed_growth) {
		say("failed: the live heap grew by %s; --view roots shows where", human_size(now - before).text);
		*ret = true;
	}
	return NULL;
}

struct error *gate_check(const struct gate *gate, const struct query *query, bool *ret)
{
	if (!gate_is_set(gate))
		return NULL;
	TRY(analysis_complete(query->analysis));
	TRY(gate->on_leaks ? check_leaks(gate, query->analysis, ret) : NULL);
	TRY(gate->on_growth ? check_growth(gate, query, ret) : NULL);
	size_t problems = query->analysis->journal->problem_count;
	if (gate->on_problems && problems) {
		say("failed: %zu problem%s; --view problems lists them", problems, plural(problems));
		*ret = true;
	}
	return NULL;
}
