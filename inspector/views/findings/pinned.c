// Where thousands of objects are leaked, old words in live memory lead to many of them by chance, and would make
// some innocent table their owner. So a live object of a leaked kind goes with the leak if the pointer that reaches
// it cannot own it: a stale or a borrowed one, or any but a counted one where the object is in a counted cycle.
// Without debug information the counts of a shared_ptr's block tell the same.
#include "analysis/cycles.h"
#include "views/findings/finder.h"

enum {
	MOST_LEAKS = 8,
	LONGEST_CYCLE = 8,
	BYTES_SEARCHED = 512,
	MOST_PINNED_PER_LEAKED = 4, // chance does not reach nearly all; a container that we cannot read does
};

/** A kind of object that is leaked in bulk. */
struct leaked_kind {
	struct pinned pinned;
	bool is_counted;
};

struct pin_search {
	struct structures *structures;
	struct ownership *ownership;
	VECTOR(struct leaked_kind) kinds;
	uint8_t *kind_of_group, *kind_of_place; // from 1
	struct map own_references;              // by object
};

static uint32_t group_at(const struct pin_search *search, uint32_t place)
{
	return structure_at(search->structures, search->structures->of_place[place])->group;
}

// A stray pointer may lead to any member of the cycle.
static void add_kind(struct pin_search *search, uint32_t heads)
{
	const struct ownership *ownership = search->ownership;
	struct leaked_kind *kind = vector_push(&search->kinds, (struct leaked_kind){.pinned.heads = heads});
	search->kind_of_group[structure_at(search->structures, heads)->group] = search->kinds.count;
	const struct cycle *cycle = counted_cycle_of(search->structures, heads);
	kind->is_counted = cycle;
	for (uint32_t place = cycle ? cycle->holder : 0, hops = 0; place && hops < LONGEST_CYCLE;
	     place = ownership_holder(ownership, place), hops++)
		if (group_is_typed(group_at(search, place)) && !search->kind_of_group[group_at(search, place)])
			search->kind_of_group[group_at(search, place)] = search->kinds.count;
}

/** The shared and weak pointers to a block that is known only by its vtable; 0 if it is no such block. */
static uint64_t references_to(const struct pin_search *search, uint32_t object)
{
	const struct graph *graph = search->ownership->graph;
	const struct label *label = typing_label(search->structures->grouping->typing, object);
	if (!label->name)
		return 0;
	// The owners together count as one weak reference, and libc++ keeps both counts less one.
	uint64_t word = graph->word_size;
	if (starts_with(label->name, "std::_Sp_counted_"))
		return graph_number(graph, object, word, 4) + graph_number(graph, object, word + 4, 4) - 1;
	if (starts_with(label->name, "std::__shared_ptr_"))
		return graph_word(graph, object, word) + graph_word(graph, object, 2 * word) + 1;
	return 0;
}

static void find_kinds(struct pin_search *search)
{
	const struct structures *structures = search->structures;
	uint32_t root = structure_of_state(structures, STATE_LEAKED);
	if (!root)
		return;
	structure_children_each(heads, structures,
	                        structures->children[structure_at(structures, root)->first_child]) {
		const struct structure *part = structure_at(structures, *heads);
		if (part->direct >= MANY && part->bytes >= NOTABLE_BYTES && search->kinds.count < MOST_LEAKS &&
		    !search->kind_of_group[part->group] &&
		    (part_is_programs_own(structures, *heads) ||
		     references_to(search, structure_node(structures, *heads))))
			add_kind(search, *heads);
	}
}

static bool lies_under(const struct ownership *ownership, uint32_t place, uint32_t object)
{
	for (unsigned hops = 0; place && hops < LONGEST_CYCLE; place = ownership_holder(ownership, place), hops++)
		if (ownership->nodes[place] == object)
			return true;
	return false;
}

/** Counts the pointers to each object of a leaked kind that come from what it holds. */
static void count_own_references(struct pin_search *search)
{
	const struct ownership *ownership = search->ownership;
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		pointers_each(pointer, ownership->graph, ownership->nodes[place]) {
			if (pointer->is_start &&
			    search->kind_of_group[object_group(search->structures->grouping, pointer->target)] &&
			    lies_under(ownership, place, pointer->target))
				map_put(&search->own_references, pointer->target,
				        map_get(&search->own_references, pointer->target) + 1);
		}
	}
}

/** The graph leaves these out. enable_shared_from_this has one. */
static uint64_t count_pointers_to_itself(const struct graph *graph, uint32_t object)
{
	uint64_t count = 0, end = min_u64(graph_span(graph, object), BYTES_SEARCHED);
	for (uint64_t offset = 0; offset < end; offset += graph->word_size)
		count += graph_word(graph, object, offset) == graph_start(graph, object);
	return count;
}

// A pointer that the survey demoted says only that another had a better claim.
static bool is_pinned(const struct pin_search *search, const struct leaked_kind *kind,
                      const struct pointer *pointer)
{
	uint64_t references = references_to(search, pointer->target);
	if (references)
		return map_get(&search->own_references, pointer->target) +
		               count_pointers_to_itself(search->ownership->graph, pointer->target) >=
		       references;
	if (pointer->link == LINK_STALE || (pointer->link == LINK_BORROWED && !pointer->yields))
		return true;
	return kind->is_counted && pointer->yields && pointer->link > LINK_COUNTED;
}

static void mark_pinned(struct pin_search *search)
{
	const struct ownership *ownership = search->ownership;
	struct pointer_finder finder = {.ownership = ownership};
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		if (!ownership_is_object(ownership, place))
			continue;
		uint32_t group = group_at(search, place);
		uint8_t own = search->kind_of_group[group], *number = &search->kind_of_place[place];
		*number = search->kind_of_place[ownership_holder(ownership, place)];
		if (!*number && own &&
		    is_pinned(search, &search->kinds.items[own - 1], pointer_finder_get(&finder, place)))
			*number = own;
		if (!*number)
			continue;
		struct leaked_kind *kind = &search->kinds.items[*number - 1];
		kind->pinned.bytes += ownership_size(ownership, place);
		kind->pinned.count += group == structure_at(search->structures, kind->pinned.heads)->group;
	}
}

static bool is_by_chance(const struct pin_search *search, const struct leaked_kind *kind)
{
	return kind->pinned.count >= MANY && kind->pinned.bytes / MOST_PINNED_PER_LEAKED <=
	                                             structure_at(search->structures, kind->pinned.heads)->bytes;
}

void take_pinned(struct finder *finder, struct weights *weights)
{
	struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	AUTO_FREE uint8_t *kind_of_group = NEW_ARRAY(uint8_t, structures->grouping->count);
	struct pin_search search = {
		.structures = structures, .ownership = structures->ownership, .kind_of_group = kind_of_group};
	find_kinds(&search);
	if (!search.kinds.count)
		return;
	AUTO_FREE uint8_t *kind_of_place = search.kind_of_place = NEW_ARRAY(uint8_t, ownership->garbage_start);
	count_own_references(&search);
	mark_pinned(&search);
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		uint64_t *shallow = &weights->shallow[structures->of_place[place]];
		if (kind_of_place[place] && is_by_chance(&search, &search.kinds.items[kind_of_place[place] - 1]))
			*shallow -= min_u64(*shallow, ownership_size(ownership, place));
	}
	weights_sum(weights);
	vector_each(kind, &search.kinds)
		if (is_by_chance(&search, kind))
			vector_push(&finder->pinned, kind->pinned);
	vector_free(&search.kinds);
	map_free(&search.own_references);
}
