// Findings about the memory outside the heaps: stacks, static data, mapped files and shared memory.
#include "debuginfo/type_names.h"
#include "debuginfo/variables.h"
#include "structures/steps.h"
#include "views/findings/finder.h"

enum { NOTABLE_AREAS = 8 * NOTABLE_BYTES, NOTABLE_PERCENT = 15, LARGEST_SEARCHED = 1 << 20 };

/** The areas of one kind that have something resident. */
struct areas {
	enum area_kind kind;
	uint64_t bytes, count;
	const struct area *largest;
	uint64_t largest_bytes;
};

static uint64_t resident_in(struct finder *finder, uint64_t start, uint64_t end)
{
	return ranges_overlap(&analysis_usage(finder->analysis)->resident, start, end);
}

static struct areas sum_areas(struct finder *finder, enum area_kind kind)
{
	struct areas areas = {.kind = kind};
	vector_each(area, &finder->analysis->heaps->areas) {
		uint64_t bytes = area->kind == kind ? resident_in(finder, area->start, area->end) : 0;
		areas.bytes += bytes;
		areas.count += bytes > 0;
		if (bytes > areas.largest_bytes) {
			areas.largest = area;
			areas.largest_bytes = bytes;
		}
	}
	return areas;
}

/** Finds the name that is given most often. Zeroed, it has none. */
struct vote {
	struct map counts;
	const char *winner;
	uint64_t count;
};

/** Equal names must be equal pointers. */
static void vote_for(struct vote *vote, const char *name)
{
	uint64_t count = map_get(&vote->counts, (uintptr_t)name) + 1;
	map_put(&vote->counts, (uintptr_t)name, count);
	if (count > vote->count) {
		vote->winner = name;
		vote->count = count;
	}
}

static const char *innermost_own_function(struct finder *finder, const frame_vector *frames)
{
	struct program *program = finder->analysis->program;
	vector_each(frame, frames) {
		const struct module *module = program_module_at(program, frame->pc);
		const char *name = module && (module->is_executable || !module_is_system(module))
		                           ? program_function_name(program, frame->pc)
		                           : NULL;
		if (name && !starts_with(name, "std::"))
			return pool_intern(finder->pool, name_abridge(finder->pool, name));
	}
	return NULL;
}

static const char *explain_stacks(struct finder *finder, const struct areas *areas, struct text *sentence)
{
	const struct snapshot *snapshot = finder->analysis->snapshot;
	const frame_vector *stacks = finder->analysis->graph->stacks;
	const struct thread *deepest = areas->largest->thread;
	if (areas->largest_bytes > areas->bytes / 2) {
		const char *function = innermost_own_function(finder, &stacks[deepest - snapshot->threads.items]);
		text_format(sentence, "is the stack of thread %d", deepest->tid);
		if (function)
			sentence_add(sentence, ", which is in %s()", function);
		return deepest->tid == snapshot->pid ? "main thread"
		                                     : pool_format(finder->pool, "thread %d", deepest->tid);
	}
	struct vote vote = {0};
	for (size_t i = 0; i < snapshot->threads.count; i++) {
		const char *function = innermost_own_function(finder, &stacks[i]);
		if (function)
			vote_for(&vote, function);
	}
	map_free(&vote.counts);
	text_format(sentence, "is the stacks of %s threads", human_count(areas->count).text);
	if (vote.count > 1)
		sentence_add(sentence, ", %s of which are in %s()", human_count(vote.count).text, vote.winner);
	return "threads";
}

static const char *explain_idle_stacks(struct finder *finder, const struct areas *areas, struct text *sentence)
{
	text_format(sentence,
	            "is the stack%s of %s ended thread%s; one that is neither joined nor detached keeps its stack "
	            "for good",
	            plural(areas->count), human_count(areas->count).text, plural(areas->count));
	return "ended threads";
}

static const char *explain_data(struct finder *finder, const struct areas *areas, struct text *sentence)
{
	struct module *module = areas->largest->module;
	const struct symbol *largest = NULL;
	uint64_t most = areas->bytes / 4;
	vector_each(symbol, module_symbols(module)) {
		uint64_t bytes =
			symbol->end - symbol->start > most ? resident_in(finder, symbol->start, symbol->end) : 0;
		if (bytes > most && !symbol->is_function) {
			most = bytes;
			largest = symbol;
		}
	}
	text_format(sentence, "is static data, most of it %s's", module->name);
	if (largest)
		sentence_add(sentence, ", with %s in %s", human_size(most).text,
		             program_demangle(finder->analysis->program, largest->name));
	return module->name;
}

static void vote_for_holders(struct finder *finder, const struct map *starts, uint32_t place, struct vote *vote)
{
	const struct graph *graph = finder->analysis->graph;
	uint32_t node = finder->analysis->ownership->nodes[place];
	uint64_t start = graph_start(graph, node), span = min_u64(graph_span(graph, node), LARGEST_SEARCHED);
	struct reader reader = {.snapshot = finder->analysis->snapshot};
	for (uint64_t offset = 0, word; start && offset < span && reader_word(&reader, start + offset, &word);
	     offset += graph->word_size) {
		if (word % SMALLEST_PAGE || !map_get(starts, word))
			continue;
		struct pointer pointer = {.slot = offset >> graph->word_shift};
		vote_for(vote, structure_path(finder->structures, finder->structures->of_place[place],
		                              step_name(finder->structures->grouping, node, &pointer)));
	}
}

// These mappings are no objects, so the graph has no pointers to them. Whoever mapped one keeps its start.
static const char *find_holder(struct finder *finder, const struct areas *areas)
{
	const struct ownership *ownership = finder->analysis->ownership;
	AUTO_MAP starts = {0};
	vector_each(area, &finder->analysis->heaps->areas)
		if (area->kind == areas->kind &&
		    (area == areas->largest || areas->largest_bytes <= areas->bytes / 2))
			map_claim(&starts, area->start);
	struct vote vote = {0};
	for (uint32_t place = 1; place < ownership->count; place++) {
		const struct root *root = graph_root(ownership->graph, ownership->nodes[place]);
		if (!root || (root->rank != RANK_RAW &&
		              !ownership->graph->pointers.items[ownership->graph->first[ownership->nodes[place]]]
		                       .is_precise))
			vote_for_holders(finder, &starts, place, &vote);
	}
	map_free(&vote.counts);
	return vote.count > starts.count / 4 ? vote.winner : NULL;
}

static const char *explain_mapped(struct finder *finder, const struct areas *areas, struct text *sentence)
{
	const char *path = areas->largest->mapping->path, *holder = find_holder(finder, areas);
	bool is_file = areas->kind == AREA_FILE;
	if (areas->largest_bytes > areas->bytes / 2)
		text_format(sentence, "is %s", is_file ? "a mapped file" : "shared memory");
	else
		text_format(sentence, "is %s %s", human_count(areas->count).text,
		            is_file ? "mapped files" : "mappings of shared memory");
	if (holder)
		sentence_add(sentence, " that %s holds", holder);
	if (*path)
		text_format(sentence, "%s %s", areas->largest_bytes > areas->bytes / 2 ? ":" : ", such as", path);
	return path;
}

void find_other_memory(struct finder *finder)
{
	static const struct {
		enum area_kind kind;
		const char *category;
		/** Writes the sentence, and returns the subject. */
		const char *(*explain)(struct finder *finder, const struct areas *areas, struct text *sentence);
	} kinds[] = {
		{.kind = AREA_STACK, .category = "stack", .explain = explain_stacks},
		{.kind = AREA_IDLE_STACK, .category = "stack", .explain = explain_idle_stacks},
		{.kind = AREA_DATA, .category = "data", .explain = explain_data},
		{.kind = AREA_SHARED, .category = "shared", .explain = explain_mapped},
		{.kind = AREA_FILE, .category = "file", .explain = explain_mapped},
	};
	for (size_t i = 0; i < LENGTH(kinds); i++) {
		struct areas areas = sum_areas(finder, kinds[i].kind);
		if (!areas.largest ||
		    !is_notable(areas.bytes, NOTABLE_AREAS, finder->totals.resident, NOTABLE_PERCENT))
			continue;
		AUTO_TEXT sentence = {0};
		const char *subject = kinds[i].explain(finder, &areas, &sentence);
		finder_add(finder, (struct finding){.kind = kinds[i].category,
		                                    .bytes = areas.bytes,
		                                    .subject = subject,
		                                    .explanation = sentence_finish(finder, &sentence),
		                                    .next = {.view = &memory_view}});
	}
}
