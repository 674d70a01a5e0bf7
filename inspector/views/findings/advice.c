// Findings about what keeps the answer from being better.
#include "views/findings/finder.h"

// Sound programs have dangling pointers too, so those alone are no cause for alarm.
void advise_on_problems(struct finder *finder)
{
	const struct journal *journal = finder->analysis->journal;
	size_t count = journal->problem_count, dangling = 0;
	if (!count)
		return;
	vector_each(problem, &journal->problems)
		dangling += problem->kind == PROBLEM_DANGLING_POINTER;
	const char *text = dangling == journal->problems.count
	                           ? pool_format(finder->pool,
	                                         "%zu field%s at freed memory, which is harmless unless it is used",
	                                         count, count == 1 ? " points" : "s point")
	                           : pool_format(finder->pool, "%zu thing%s corrupt or missing", count,
	                                         count == 1 ? " is" : "s are");
	finder_add(
		finder,
		(struct finding){
			"problems", 0, problem_kind_name(journal->problems.items[0].kind), text, {&problems_view}});
}

void advise_on_types(struct finder *finder)
{
	if (finder->totals.heap_bytes - finder->totals.typed_bytes < NOTABLE_BYTES)
		return; // which spares a pass over the heap
	const struct tree *tree = analysis_tree(finder->analysis);
	const struct branch *largest = NULL;
	vector_each(branch, &tree->branches)
		if (tree->classes->list.items[branch->class].held_by &&
		    (!largest || branch->retained > largest->retained))
			largest = branch;
	if (largest && is_notable(largest->retained, NOTABLE_BYTES, finder->totals.heap_bytes, 5)) {
		const char *field = tree->classes->list.items[largest->class].held_by;
		const char *hint = pool_format(finder->pool, "%s = TYPE *", field);
		finder_add(finder, (struct finding){"hint",
		                                    0,
		                                    field,
		                                    pool_format(finder->pool,
		                                                "%s behind %s has no type; a hint can give it one",
		                                                human_size(largest->retained).text, field),
		                                    {NULL, "--hint", hint},
		                                    .place = largest->largest});
	}
}

struct error *advise_on_debug_information(struct finder *finder)
{
	uint64_t untyped = finder->totals.heap_bytes - finder->totals.typed_bytes;
	if (!is_notable(untyped, NOTABLE_BYTES, finder->totals.heap_bytes, 10))
		return NULL; // which spares a pass over the heap
	AUTO(table_free) struct table modules = {0};
	TRY(view_answer(&modules_view, &(struct query){finder->analysis}, &modules));
	for (size_t row = 0; row < min_u64(modules.row_count, MOST_OF_A_KIND); row++) {
		const char *name = table_cell(&modules, row, "module").text;
		const struct module *module = program_module_named(finder->analysis->program, name);
		uint64_t bytes = min_u64(table_cell(&modules, row, "retained_bytes").number, untyped);
		if (module && equal(module->name, name) && !module->dwarf && !module->needs_no_dwarf &&
		    is_notable(bytes, NOTABLE_BYTES, finder->totals.heap_bytes, 10))
			finder_add(
				finder,
				(struct finding){
					"debug-info",
					0,
					name,
					pool_format(
						finder->pool,
						"%s has no debug information, so its malloc blocks have no types",
						name),
					{NULL, "--debug-dir", "DIR"}});
	}
	return NULL;
}
