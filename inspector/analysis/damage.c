// The walkers see that a header is wrong, but not who wrote it, and they cannot tell a pointer from a stale word.
// With types both can be said. On a healthy heap this reads one bit an object: the scan has marked those with a
// word that points into a heap but at no object, and only their pointer fields are looked at.
#include "analysis/damage.h"

#include "analysis/analysis.h"
#include "base/text.h"

#include <inttypes.h>

// Writes run upwards, so the first header that an overflow destroys is the one right behind its block.
static void blame_neighbour(struct analysis *analysis, struct problem *problem)
{
	uint32_t neighbour = heaps_object_at(analysis->heaps, problem->address - 1);
	if (neighbour == NO_OBJECT || heaps_object_at(analysis->heaps, problem->address) == neighbour ||
	    heaps_is_collected(analysis->heaps, neighbour))
		return;
	problem->detail =
		pool_format(&analysis->journal->strings,
	                    "%s; probably by a write past the end of 0x%" PRIx64 " (%s, %" PRIu64 " bytes)",
	                    problem->detail, block_address(&analysis->heaps->objects, neighbour),
	                    class_at(&analysis->classes, ownership_place(analysis->ownership, neighbour))->name,
	                    block_size(&analysis->heaps->objects, neighbour));
}

/** The dangling pointers in one field of one type: one bug, as a rule. */
struct dangling {
	const char *type, *field;
	uint64_t address, target; // of the first
	uint64_t count;
};

struct search {
	struct analysis *analysis;
	uint32_t holder;
	VECTOR(struct dangling) found;
	struct map by_field;
	bool spares_threads_at_work;
	uint32_t *retainer_of; // by place; made on first need
	uint64_t *is_guessed;  // likewise
};

// A pointer just past the end of an object is sound, though a free block may begin there.
static bool points_into_freed(const struct heaps *heaps, uint64_t value)
{
	if (value % (2 * heaps->snapshot->word_size) || heaps_object_at(heaps, value) != NO_OBJECT ||
	    heaps_object_at(heaps, value - 1) != NO_OBJECT)
		return false;
	vector_each(heap, &heaps->list)
		if ((*heap)->walker->is_malloc && ranges_find(&(*heap)->free_ranges, value))
			return true;
	return false;
}

static const char *name_field_at(struct analysis *analysis, uint32_t holder, uint64_t offset)
{
	struct pointer pointer = {.slot = min_u64(offset >> analysis->graph->word_shift, LAST_SLOT)};
	return typing_field_name(analysis->typing, holder, &pointer);
}

// What only a running thread's stack leads to may be a structure that it is taking apart. A block that the
// allocator is still moving has been freed, although a stale word may make it reachable.
static bool is_in_use_by_a_thread(struct search *search)
{
	struct analysis *analysis = search->analysis;
	if (!search->spares_threads_at_work || !analysis->graph->threads_at_work.count)
		return false;
	if (graph_may_be_held(analysis->graph, search->holder))
		return true;
	if (!search->retainer_of)
		search->retainer_of = retainers_by_place(&analysis->retainers);
	uint32_t retainer = search->retainer_of[ownership_place(analysis->ownership, search->holder)];
	return graph_is_root_at_work(analysis->graph, &analysis->retainers.list.items[retainer].root);
}

/** A bitmap of the objects with an inferred type, and of those of that type which they lead to. */
static uint64_t *find_guessed_lists(const struct typing *typing)
{
	const struct graph *graph = typing->graph;
	uint64_t *is_guessed = bitmap_new(graph->object_count);
	u32_vector stack = {0};
	for (uint32_t object = 0; object < graph->object_count; object++) {
		const struct label *label = typing_label(typing, object);
		if (label->type && label_evidence(label) == EVIDENCE_INFERRED && bitmap_claim(is_guessed, object))
			vector_push(&stack, object);
		while (stack.count) {
			uint32_t node = vector_pop(&stack);
			pointers_each(pointer, graph, node)
				if (typing_label(typing, pointer->target)->type == label->type &&
				    bitmap_claim(is_guessed, pointer->target))
					vector_push(&stack, pointer->target);
		}
	}
	vector_free(&stack);
	return is_guessed;
}

// Only its name is known, so the type of what it owns comes from some weaker pointer.
static bool declares_nothing(const struct label *label)
{
	return label->form != FORM_RUNTIME && !(label->type && label->type->size);
}

// A type that a guessed one declares is a guess too, whether that one is its owner or its neighbour in a list.
static bool rests_on_a_guess(struct search *search)
{
	enum { MOST_HOLDERS = 256 };
	struct analysis *analysis = search->analysis;
	uint32_t object = search->holder;
	if (!search->is_guessed)
		search->is_guessed = find_guessed_lists(analysis->typing);
	if (bitmap_get(search->is_guessed, object))
		return true;
	const struct ownership *ownership = analysis->ownership;
	uint32_t place = ownership_place(analysis->ownership, object);
	for (unsigned step = 0; step < MOST_HOLDERS && place && ownership_is_object(ownership, place); step++) {
		const struct label *label = typing_label(analysis->typing, ownership->nodes[place]);
		if (label->evidence != EVIDENCE_DECLARED)
			return label->evidence < EVIDENCE_DECLARED || declares_nothing(label);
		place = ownership_holder(ownership, place);
	}
	return false;
}

static void check_field(void *context, uint64_t offset)
{
	struct search *search = context;
	struct analysis *analysis = search->analysis;
	const struct graph *graph = analysis->graph;
	uint64_t value = graph_word(graph, search->holder, offset);
	if (!points_into_freed(analysis->heaps, value) ||
	    ownership_state(analysis->ownership, ownership_place(analysis->ownership, search->holder)) !=
	            STATE_REACHABLE ||
	    is_in_use_by_a_thread(search) || rests_on_a_guess(search))
		return;
	const char *type = typing_label(analysis->typing, search->holder)->name;
	const char *field = name_field_at(analysis, search->holder, offset);
	uint64_t key = hash_pair(hash_string(type), hash_string(field));
	if (!map_get(&search->by_field, key)) {
		vector_push(&search->found,
		            (struct dangling){.type = type,
		                              .field = field,
		                              .address = graph_start(graph, search->holder) + offset,
		                              .target = value});
		map_put(&search->by_field, key, search->found.count);
	}
	search->found.items[map_get(&search->by_field, key) - 1].count++;
}

static void report_dangling(struct journal *journal, const struct dangling *dangling)
{
	AUTO_TEXT others = {0};
	if (dangling->count > 1)
		text_format(&others, ", as in %s more place%s", human_count(dangling->count - 1).text,
		            plural(dangling->count - 1));
	journal_problem(journal, PROBLEM_DANGLING_POINTER, dangling->address,
	                "%s%s points at freed memory (0x%" PRIx64 ")%s", dangling->type, dangling->field,
	                dangling->target, text_string(&others));
}

// An inferred type is too weak a ground for calling a program wrong.
static void search_object(struct search *search, uint32_t object)
{
	search->holder = object;
	if (label_evidence(typing_label(search->analysis->typing, object)) >= EVIDENCE_DECLARED)
		typing_each_pointer_field(search->analysis->typing, object, check_field, search);
}

static void search_free(struct search *search)
{
	vector_free(&search->found);
	map_free(&search->by_field);
	free(search->retainer_of);
	free(search->is_guessed);
}

const char *damage_dangling_field(struct analysis *analysis, uint32_t object)
{
	AUTO(search_free) struct search search = {.analysis = analysis};
	if (!analysis->journal->is_approximate && bitmap_get(analysis->graph->has_stray_word, object))
		search_object(&search, object);
	return search.found.count ? search.found.items[0].field : NULL;
}

static void find_dangling_pointers(struct analysis *analysis)
{
	const struct graph *graph = analysis->graph;
	AUTO(search_free) struct search search = {.analysis = analysis, .spares_threads_at_work = true};
	bitmap_each(holder, graph->has_stray_word, graph->object_count)
		search_object(&search, holder);
	vector_each(dangling, &search.found)
		report_dangling(analysis->journal, dangling);
}

static void warn_of_objects_in_transit(struct analysis *analysis)
{
	const struct graph *graph = analysis->graph;
	const struct ownership *ownership = analysis->ownership;
	size_t count = 0;
	for (uint32_t place = ownership->garbage_start; graph->is_in_transit && place < ownership->count; place++)
		count += bitmap_get(graph->is_in_transit, ownership->nodes[place]);
	if (count)
		journal_warn(analysis->journal,
		             "no root reaches %s object%s that a thread may have been taking or freeing inside the "
		             "allocator, so the state is `unknown`; another snapshot would settle it",
		             human_count(count).text, plural(count));
}

void damage_find(struct analysis *analysis)
{
	if (analysis->journal->is_approximate)
		return;
	warn_of_objects_in_transit(analysis);
	vector_each(problem, &analysis->journal->problems)
		if (problem->kind == PROBLEM_DAMAGED_HEADER)
			blame_neighbour(analysis, problem);
	find_dangling_pointers(analysis);
}
