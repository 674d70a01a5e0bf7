// Where thousands of objects are leaked, old words in live memory lead to many of them by chance, and would make
// some innocent table their owner. So a live object of a type that the leak has goes with it, if a stray pointer
// reaches it. That is one in a field where few holders have one, and which cannot own the object: it is stale or
// borrowed, or the object holds all the counted references to itself. A field that most holders use is meant, as
// a timer's pointer to a session that holds itself is.
#include "analysis/cycles.h"
#include "views/findings/finder.h"

enum {
	LONGEST_CYCLE = 8,
	BYTES_SEARCHED = 512,
	FEWEST_HOLDERS_PER_STRAY = 4,
};

struct pin_search {
	const struct structures *structures;
	const struct ownership *ownership;
	bool is_counted; // the leak is of counted cycles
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

static bool is_telling(const struct structures *structures, uint32_t part)
{
	return part_is_programs_own(structures, part) ||
	       references_to(structures, structure_node(structures, part));
}

/** The part that leads the leak, if it is large and of a telling type; else 0. */
static uint32_t find_heads(const struct structures *structures)
{
	uint32_t root = structure_of_state(structures, STATE_LEAKED);
	if (!root || structure_at(structures, root)->bytes < NOTABLE_BYTES)
		return 0;
	uint32_t heads = structure_largest_child(structures, structure_largest_child(structures, root));
	return structure_at(structures, heads)->direct >= MANY && is_telling(structures, heads) ? heads : 0;
}

static void mark_leaked_groups(struct pin_search *search, uint32_t heads)
{
	const struct structures *structures = search->structures;
	for (uint32_t id = heads; id < structures->list.count; id++) {
		const struct structure *part = structure_at(structures, id);
		if (part->kind == STRUCTURE_PART && part->count >= MANY &&
		    structure_is_within(structures, id, heads) && is_telling(structures, id))
			bitmap_set(search->is_leaked_group, part->group);
	}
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
		return search->is_counted && pointer->yields && pointer->link > LINK_COUNTED;
	return map_get(&search->own_references, object) +
	               count_pointers_to_itself(search->ownership->graph, object) >=
	       references;
}

// That the survey demoted a pointer says only that another had a better claim, unless claims are counted.
static bool is_stray(const struct pin_search *search, uint32_t place, const struct pointer *pointer)
{
	const struct structure *field = structure_at(search->structures, part_at(search, place)->parent);
	if (field->direct > structure_at(search->structures, field->parent)->count / FEWEST_HOLDERS_PER_STRAY)
		return false;
	if (pointer->link == LINK_BORROWED)
		return !pointer->yields || search->is_counted || references_to(search->structures, pointer->target);
	return pointer->link == LINK_STALE || only_holds_itself(search, pointer);
}

/** Zeroed unless there are many stray pointers. */
static struct pinned mark_pinned(const struct pin_search *search, uint32_t heads)
{
	const struct ownership *ownership = search->ownership;
	struct pinned pinned = {.heads = heads, .places = bitmap_new(ownership->garbage_start)};
	struct pointer_finder finder = {.ownership = ownership};
	uint64_t strays = 0;
	for (uint32_t place = 1; place < ownership->garbage_start; place++) {
		if (!ownership_is_object(ownership, place))
			continue;
		uint32_t group = part_at(search, place)->group;
		if (!bitmap_get(pinned.places, ownership_holder(ownership, place))) {
			if (!bitmap_get(search->is_leaked_group, group) ||
			    !is_stray(search, place, pointer_finder_get(&finder, place)))
				continue;
			strays++;
		}
		bitmap_set(pinned.places, place);
		pinned.bytes += ownership_size(ownership, place);
		pinned.count += group == structure_at(search->structures, heads)->group;
	}
	if (strays >= MANY && pinned.count)
		return pinned;
	free(pinned.places);
	return (struct pinned){0};
}

struct pinned find_pinned(const struct structures *structures)
{
	uint32_t heads = find_heads(structures);
	if (!heads)
		return (struct pinned){0};
	AUTO_FREE uint64_t *is_leaked_group = bitmap_new(structures->grouping->count);
	struct pin_search search = {.structures = structures,
	                            .ownership = structures->ownership,
	                            .is_counted = counted_cycle_of(structures, heads),
	                            .is_leaked_group = is_leaked_group};
	mark_leaked_groups(&search, heads);
	if (references_to(structures, structure_node(structures, heads)))
		count_own_references(&search);
	struct pinned pinned = mark_pinned(&search, heads);
	map_free(&search.own_references);
	return pinned;
}
