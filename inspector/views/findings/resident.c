// Findings about resident memory that is in no live object.
#include "views/findings/finder.h"

void find_free_memory(struct finder *finder)
{
	const struct totals *totals = &finder->totals;
	const struct arena_usage *worst = NULL;
	vector_each(arena, &analysis_usage(finder->analysis)->arenas)
		worst = !worst || arena->free.resident > worst->free.resident ? arena : worst;
	if (worst && is_notable(totals->free_resident, 4 * (uint64_t)NOTABLE_BYTES, totals->resident, 20)) {
		const char *place =
			pool_format(finder->pool, "%s %s", worst->heap->walker->name, worst->arena->name);
		const char *trim = !worst->arena->can_trim ? ""
		                   : totals->trimmable > totals->free_resident / 10
		                           ? pool_format(finder->pool, "; a trim would give back %s",
		                                         human_size(totals->trimmable).text)
		                           : "; live objects pin its pages, so a trim would not help";
		finder_add(
			finder,
			(struct finding){
				"fragmentation",
				totals->free_resident,
				place,
				pool_format(finder->pool, "is free but resident, most of it in %s%s", place, trim),
				{totals->trimmable > totals->free_resident / 2 ? &heaps_view : &waste_view}});
	}
	if (is_notable(totals->by_state[STATE_GARBAGE], 4 * (uint64_t)NOTABLE_BYTES, totals->resident, 20))
		finder_add(finder,
		           (struct finding){"garbage", totals->by_state[STATE_GARBAGE], "(garbage)",
		                            "is garbage that the runtime has not collected yet",
		                            tree_of_root("(garbage)"),
		                            &finder->tree->branches.items[finder->analysis->holdings.garbage + 1]});
}

struct error *find_other_memory(struct finder *finder)
{
	static const char *const kinds[][2] = {{"stack", "the stack of"},
	                                       {"data", "static data of"},
	                                       {"shared", "shared memory:"},
	                                       {"file", "the mapped file"}};
	AUTO(table_free) struct table memory = {0};
	TRY(view_answer(&memory_view, &(struct query){finder->analysis}, &memory));
	for (size_t kind = 0; kind < LENGTH(kinds); kind++) {
		uint64_t bytes = 0;
		const char *first = NULL;
		size_t count = 0;
		for (size_t row = 0; row < memory.row_count; row++) {
			if (!equal(table_cell(&memory, row, "category").text, kinds[kind][0]))
				continue;
			bytes += table_cell(&memory, row, "resident_bytes").number;
			first = count++ ? first : table_cell(&memory, row, "detail").text;
		}
		if (first && is_notable(bytes, 16 * (uint64_t)NOTABLE_BYTES, finder->totals.resident, 15))
			finder_add(finder, (struct finding){kinds[kind][0],
			                                    bytes,
			                                    first,
			                                    pool_format(finder->pool, "is %s %s%s", kinds[kind][1],
			                                                first, count > 1 ? " and others" : ""),
			                                    {&memory_view}});
	}
	return NULL;
}
