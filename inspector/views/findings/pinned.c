// Where thousands of objects are leaked, old words in live memory lead to many of them by chance, and would make
// some innocent table their owner. So a live object of the kind that leads the leak goes with it, if a stale or a
// borrowed pointer reaches it. Any other pointer may be meant, as a timer's to a session that holds itself is. It
// is taken for stray only if few holders have one there, and the object holds all the counted references to itself.
#include "analysis/cycles.h"
#include "views/findings/finder.h"

enum {
	LONGEST_CYCLE = 8,
	BYTES_SEARCHED = 512,
	FEWEST_HOLDERS_PER_STRAY = 4,
	MOST_PINNED_PER_LEAKED = 4, // chance does not reach nearly all; a container that we cannot read does
};

struct pin_search {
	const struct structures *structures;
	const struct ownership *ownership;
	const struct cycle *cycle; // a counted one through the leak's heads, or NULL
	uint64_t *is_leaked_group;
	struct map own_references; // by object
};

static const struct structure *part_at(const struct pin_search *search, uint32_t place)
{
	return structure_at(search->structures, search->structures->of_place[place]);
}

/** The shared and weak pointers to a block that is known only by its vtable; 0 if it is no such block. */
static uint64_t references_to(const struct structures *structures, uint32_t object)
{
	const struct graph *graph = structures->ownership->graph;
	const char *name = typing_label(structures->grouping->typing, object)->name;
	uint64_t word = graph->word_size;
	// The owners together count as one weak reference, and libc++ keeps both counts less one.
	if (starts_with(name, "std::_Sp_counted_"))
		return graph_number(graph, object, word, 4) + graph_number(graph, object, word + 4, 4) - 1;
	if (starts_with(name, "std::__shared_ptr_"))
		return graph_word(graph, object, word) + graph_word(graph, object, 2 * word) + 1;
	return 0;
}

/** The part that leads the leak, if it is large and of a telling type; else 0. */
static uint32_t find_heads(const struct structures *structures)
{
	uint32_t root = structure_of_state(structures, STATE_LEAKED);
	if (!root || structure_at(structures, root)->bytes < NOTABLE_BYTES)
		return 0;
	uint32_t field = structures->children[structure_at(structures, root)->first_child];
	uint32_t heads = structures->children[structure_at(structures, field)->first_child];
	bool is_telling = part_is_programs_own(structures, heads) ||
	                  references_to(structures, structure_node(structures, heads));
	return is_telling && structure_at(structures, heads)->direct >= MANY ? heads : 0;
}

// A stray pointer may lead to any member of the cycle.
static void mark_groups_of_cycle(struct pin_search *search)
{
	for (uint32_t place = search->cycle->holder, hops = 0; place && hops < LONGEST_CYCLE;
	     place = ownership_holder(search->ownership, place), hops++)
		if (group_is_typed(part_at(search, place)->group))
			bitmap_set(search->is_leaked_group, part_at(search, place)->group);
}

static bool lies_under(const struct ownership *ownership, uint32_t place, uint32_t object)
{
	for (unsigned hops = 0; place && hops < LONGEST_CYCLE; place = ownership_holder(ownership, place), hops++)
		if (ownership->nodes[place] == object)
			return true;
	return false;
}

/** Counts the pointers to each object of the leaked kind that come from what it holds. */
static void count_own_references(struct pin_search *search)
{
	const struct ownership *ownership = search->ownership;
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		pointers_each(pointer, ownership->graph, ownership->nodes[place]) {
			uint32_t group = object_group(search->structures->grouping, pointer->target);
			if (pointer->is_start && bitmap_get(search->is_leaked_group, group) &&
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

// With debug information, a pointer that is not counted wins only if all counted ones come from the object's cycle.
static bool only_holds_itself(const struct pin_search *search, const struct pointer *pointer)
{
	uint32_t object = pointer->target;
	uint64_t references = references_to(search->structures, object);
	if (!references)
		return search->cycle && pointer->yields && pointer->link > LINK_COUNTED;
	return map_get(&search->own_references, object) +
	               count_pointers_to_itself(search->ownership->graph, object) >=
	       references;
}

// A pointer that the survey demoted says only that another had a better claim.
static bool is_stray(const struct pin_search *search, uint32_t place, const struct pointer *pointer)
{
	if (pointer->link == LINK_STALE || (pointer->link == LINK_BORROWED && !pointer->yields))
		return true;
	const struct structure *field = structure_at(search->structures, part_at(search, place)->parent);
	return field->direct <= structure_at(search->structures, field->parent)->count / FEWEST_HOLDERS_PER_STRAY &&
	       only_holds_itself(search, pointer);
}

static struct pinned mark_pinned(const struct pin_search *search, uint32_t heads)
{
	const struct ownership *ownership = search->ownership;
	struct pinned pinned = {.heads = heads, .places = bitmap_new(ownership->garbage_start)};
	struct pointer_finder finder = {.ownership = ownership};
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		if (!ownership_is_object(ownership, place))
			continue;
		uint32_t group = part_at(search, place)->group;
		if (!bitmap_get(pinned.places, ownership_holder(ownership, place)) &&
		    !(bitmap_get(search->is_leaked_group, group) &&
		      is_stray(search, place, pointer_finder_get(&finder, place))))
			continue;
		bitmap_set(pinned.places, place);
		pinned.bytes += ownership_size(ownership, place);
		pinned.count += group == structure_at(search->structures, heads)->group;
	}
	return pinned;
}

struct pinned find_pinned(const struct structures *structures)
{
	uint32_t heads = find_heads(structures);
	if (!heads)
		return (struct pinned){0};
	AUTO_FREE uint64_t *is_leaked_group = bitmap_new(structures->grouping->count);
	struct pin_search search = {.structures = structures,
	                            .ownership = structures->ownership,
	                            .cycle = counted_cycle_of(structures, heads),
	                            .is_leaked_group = is_leaked_group};
	bitmap_set(is_leaked_group, structure_at(structures, heads)->group);
	if (search.cycle)
		mark_groups_of_cycle(&search);
	if (references_to(structures, structure_node(structures, heads)))
		count_own_references(&search);
	struct pinned pinned = mark_pinned(&search, heads);
	map_free(&search.own_references);
	if (pinned.count >= MANY && pinned.bytes / MOST_PINNED_PER_LEAKED <= structure_at(structures, heads)->bytes)
		return pinned;
	free(pinned.places);
	return (struct pinned){0};
}
