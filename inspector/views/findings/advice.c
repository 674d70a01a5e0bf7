// Findings about what keeps the answer from being better.
#include "debuginfo/packages.h"
#include "views/findings/finder.h"

enum { HINT_PERCENT = 5, UNTYPED_PERCENT = 10 };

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
	finder_add(finder, (struct finding){.kind = "problems",
	                                    .bytes = 0,
	                                    .subject = problem_kind_name(journal->problems.items[0].kind),
	                                    .explanation = text,
	                                    .next = {.view = &problems_view}});
}

/** Describes the object at the place with the first few of its like. */
static struct description describe_place(const struct finder *finder, uint32_t place)
{
	const struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	uint32_t part = structures->of_place[place], objects[SAMPLE_SIZE] = {ownership->nodes[place]};
	size_t count = 1, wanted = min_u64(structure_at(structures, part)->count, SAMPLE_SIZE);
	for (uint32_t other = 1; count < wanted && other < ownership->count; other++)
		if (structures->of_place[other] == part && other != place)
			objects[count++] = ownership->nodes[other];
	return describe_objects(structures->describer, objects, count);
}

// A hint must name a type, and the C library's, which are often at hand, are of no use.
static bool can_hint(const struct analysis *analysis)
{
	bool has_field = false;
	vector_each(class, &analysis->classes.list)
		has_field |= class->held_by != NULL;
	return has_field && program_has_own_types(analysis->program);
}

void advise_on_types(struct finder *finder)
{
	if (finder->totals.heap_bytes - finder->totals.typed_bytes < NOTABLE_BYTES || !can_hint(finder->analysis))
		return; // which spares a pass over the heap
	const struct tree *tree = analysis_tree(finder->analysis);
	const struct branch *largest = NULL;
	vector_each(branch, &tree->branches)
		if (tree->classes->list.items[branch->class].held_by &&
		    (!largest || branch->retained > largest->retained))
			largest = branch;
	if (!largest || !is_notable(largest->retained, NOTABLE_BYTES, finder->totals.heap_bytes, HINT_PERCENT) ||
	    heaps_lack_types_of(finder->analysis->heaps, describe_place(finder, largest->largest).module))
		return;
	const char *field = tree->classes->list.items[largest->class].held_by;
	const char *text = pool_format(finder->pool, "%s behind %s has no type; a hint can give it one",
	                               human_size(largest->retained).text, field);
	finder_add(finder, (struct finding){.kind = "hint",
	                                    .subject = field,
	                                    .explanation = text,
	                                    .next = {.option = "--hint",
	                                             .argument = pool_format(finder->pool, "%s = TYPE *", field)},
	                                    .place = largest->largest});
}

/** Whether no more is known of the object than its bytes, or its name, show. */
static bool is_bare(const struct finder *finder, uint32_t place)
{
	const struct analysis *analysis = finder->analysis;
	uint32_t object = analysis->ownership->nodes[place];
	const struct label *label = typing_label(analysis->typing, object);
	return !heaps_is_mapping(analysis->heaps, object) && !heaps_is_collected(analysis->heaps, object) &&
	       (!label->name ||
	        (label->type && (label->type->kind == TYPE_OPAQUE || label->type->kind == TYPE_CHAR)));
}

// The nearest block on the way to a pile that points into a library is that library's, and so is what it holds.
static const struct module *find_stripped_module(const struct finder *finder, uint32_t place)
{
	const struct structures *structures = finder->structures;
	const struct module *module = NULL;
	uint32_t id = structures->of_place[place];
	for (; structure_at(structures, id)->kind == STRUCTURE_PART && !module;
	     id = structure_at(structures, structure_at(structures, id)->parent)->parent) {
		if (!is_bare(finder, structure_at(structures, id)->largest))
			return NULL;
		module = describe_place(finder, structure_at(structures, id)->largest).module;
	}
	if (!module && structure_at(structures, id)->largest)
		module = graph_root_module(finder->analysis->graph, structure_node(structures, id));
	if (!module || module_is_system(module))
		module = finder->analysis->program->executable;
	return heaps_lack_types_of(finder->analysis->heaps, module) ? module : NULL;
}

static void advise_on_module(struct finder *finder, const struct module *module)
{
	struct debug_source source = module_debug_source(finder->analysis->program, module);
	const char *servers = getenv("DEBUGINFOD_URLS");
	bool has_server = source.server && !(servers && strstr(servers, source.server));
	AUTO_TEXT text = {0};
	text_format(&text, "%s has no debug information; for names and types, ", module->name);
	if (source.package)
		text_format(&text, "install %s's package '%s'", source.distribution, source.package);
	if (has_server)
		sentence_add(&text, "%sset DEBUGINFOD_URLS=%s", source.package ? ", or " : "", source.server);
	struct next_step next = {.view = &findings_view};
	if (!source.package && !has_server) {
		next = (struct next_step){.option = "--debug-dir", .argument = "DIR"};
		text_add(&text, "build it with -g, or name the folder of its debug file");
		if (source.build_id)
			sentence_add(&text, " (build ID %s)", source.build_id);
	}
	finder_add(finder, (struct finding){.kind = "debug-info",
	                                    .subject = module->name,
	                                    .explanation = sentence_finish(finder, &text),
	                                    .next = next});
}

static bool is_about_objects(const struct finder *finder, const struct finding *finding)
{
	return finding->place &&
	       is_notable(finding->bytes, NOTABLE_BYTES, finder->totals.heap_bytes, UNTYPED_PERCENT);
}

void advise_on_debug_information(struct finder *finder)
{
	AUTO_MAP named = {0};
	for (size_t i = 0, count = finder->findings.count; i < count && named.count < MOST_OF_A_KIND; i++) {
		const struct finding *finding = &finder->findings.items[i];
		const struct module *module =
			is_about_objects(finder, finding) ? find_stripped_module(finder, finding->place) : NULL;
		if (module && map_claim(&named, module->start))
			advise_on_module(finder, module);
	}
}

// Nothing holds a leak, so where its blocks do not say whose they are, only their allocation can.
void advise_on_recording(struct finder *finder)
{
	const struct finding *leak = NULL;
	vector_each(finding, &finder->findings)
		leak = equal(finding->kind, "leak") ? finding : leak;
	if (!leak || !is_about_objects(finder, leak) || finder->analysis->heaps->notes.site_of ||
	    !is_bare(finder, leak->place) || describe_place(finder, leak->place).label)
		return;
	const struct label *label =
		typing_label(finder->analysis->typing, finder->analysis->ownership->nodes[leak->place]);
	if (label->name && label->type->kind == TYPE_OPAQUE)
		return;
	bool is_run = *finder->query->command.tail;
	const char *text = is_run ? "--record would show which function allocated the leaked blocks"
	                          : "to see which function allocates the leaked blocks, start the program with "
	                            "heapinspect --record --view leaks --run -- COMMAND";
	finder_add(finder, (struct finding){.kind = "record",
	                                    .subject = leak->subject,
	                                    .explanation = text,
	                                    .next = {.view = &leaks_view, .option = is_run ? "--record" : NULL}});
}
