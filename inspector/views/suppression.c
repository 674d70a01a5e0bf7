#include "views/suppression.h"

#include "base/bitmap.h"
#include "views/query.h"

// A name such as char[] is no expression, and a run that has no such object must not fail for that.
static void select_suppressed(struct analysis *analysis, const name_vector *patterns, uint64_t *ret)
{
	vector_each(pattern, patterns) {
		AUTO_FREE uint64_t *selected = NULL;
		struct error *error =
			query_select(&(struct query){.analysis = analysis, .type = *pattern}, &selected);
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

struct total suppression_count_leaks(struct analysis *analysis, const name_vector *patterns)
{
	struct ownership *ownership = analysis->ownership;
	AUTO_FREE uint64_t *is_done = bitmap_new(ownership->count);
	select_suppressed(analysis, patterns, is_done);
	vector_each(cycle, &ownership->cycles)
		if (patterns->count && reaches_back(ownership, is_done, cycle))
			bitmap_set(is_done, cycle->entry);
	struct total leaks = {0};
	u32_vector stack = {0};
	for (uint32_t place = ownership->leaks_start; place < ownership->count; place++)
		if (ownership_is_entry(ownership, place) && bitmap_claim(is_done, place))
			vector_push(&stack, place);
	while (stack.count) {
		uint32_t place = vector_pop(&stack);
		if (graph_may_be_held(analysis->graph, ownership->nodes[place]))
			continue;
		leaks.count++;
		leaks.bytes += ownership_size(ownership, place);
		pointers_each(pointer, analysis->graph, ownership->nodes[place]) {
			uint32_t target = ownership_place(ownership, pointer->target);
			if (target >= ownership->leaks_start && bitmap_claim(is_done, target))
				vector_push(&stack, target);
		}
	}
	vector_free(&stack);
	return leaks;
}
