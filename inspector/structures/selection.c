// The largest pile is taken out of the heap, with the indexes that serve it, and then the largest of what is left.
// If none has most of the heap, the cause may lie in several variables, so piles that are alike are joined.
#include "structures/selection.h"

#include "base/text.h"

enum {
	MOST_PILES = 7,
	FEWEST_SHARED_LINKS = 8, // from the sample of a pile to another piece of it
	FEWEST_IN_STEP = 500,    // entries, for equal counts to be no accident
	IN_STEP_PERCENT = 98,
	LARGEST_MULTIPLE = 8,
	STEP_TOLERANCE = 32, // one part in so many
	STANDS_OUT_PERCENT = 40,
};

struct selection {
	struct weights *weights;
	uint64_t least;
	struct pile_taker taker;
	pile_vector piles;
	size_t taken; // with those that the taker took
};

static void pile_free(struct pile *pile)
{
	makeup_free(&pile->makeup);
	vector_free(&pile->rivals);
}

// Between two indexes of equal claim the entries are divided by chance.
static void take_over_entries(const struct weights *weights, struct pile *pile, uint32_t index)
{
	struct entries *entries = &pile->makeup.entries;
	structure_children_each(field, weights->structures, index)
		structure_children_each(part, weights->structures, *field)
			if (weights->shallow[*part] && entries->count == entries->objects &&
			    structure_at(weights->structures, *part)->group ==
			            structure_at(weights->structures, entries->part)->group)
				entries->count = entries->objects +=
					structure_at(weights->structures, *part)->count;
}

// An index with large keys may have been taken as a pile before its entries were.
static void absorb_index(struct weights *weights, pile_vector *piles, struct pile *pile, uint32_t index)
{
	uint32_t field = structure_at(weights->structures, index)->parent;
	if (structure_is_within(weights->structures, pile->structure, field))
		return;
	take_over_entries(weights, pile, index);
	pile->bytes += weights_take(weights, field);
	vector_each(earlier, piles) {
		if (!earlier->leader && structure_is_within(weights->structures, index, earlier->structure) &&
		    earlier->makeup.entries.objects <= 2 * pile->makeup.entries.objects) {
			pile->bytes += earlier->bytes;
			earlier->bytes = 0;
		}
	}
}

// Without types, the links of two trees through one set of nodes cannot be told from their ways back, and each tree
// gets some of the nodes. So does a free list that runs through a pool's blocks. The pieces point into each other.
static void absorb_pieces(struct weights *weights, struct pile *pile)
{
	const struct structures *structures = weights->structures;
	struct entries *entries = &pile->makeup.entries;
	uint32_t group = structure_at(structures, entries->part)->group;
	if (group_is_typed(group) || entries->objects < MANY)
		return;
	AUTO_MAP seen = {0};
	AUTO_MAP hits = {0};
	vector_each(object, &entries->sample) {
		pointers_each(pointer, structures->ownership->graph, *object) {
			if (object_group(structures->grouping, pointer->target) != group ||
			    pointer->link == LINK_STALE || !map_claim(&seen, pointer->target))
				continue;
			uint32_t id = structures->of_place[ownership_place(structures->ownership, pointer->target)];
			const struct structure *part = structure_at(structures, id);
			map_put(&hits, id, map_get(&hits, id) + 1);
			if (map_get(&hits, id) < FEWEST_SHARED_LINKS || !weights->shallow[id] ||
			    structure_is_within(structures, pile->structure, id))
				continue;
			entries->count += weights_share(weights, id, part->count);
			entries->objects += part->count;
			entries->shallow += weights->shallow[id];
			pile->bytes += weights_take(weights, id);
			// The way to a stray word is as a rule longer than the one that the program takes.
			if (part->depth < structure_at(structures, pile->structure)->depth &&
			    !structure_is_within(structures, pile->structure, part->parent))
				pile->structure = part->parent;
		}
	}
}

static void add_entries(const struct structures *structures, struct entries *entries, const struct entries *more)
{
	if (structure_at(structures, entries->part)->group != structure_at(structures, more->part)->group)
		return;
	entries->count += more->count;
	entries->objects += more->objects;
	entries->shallow += more->shallow;
	entries->retained += more->retained;
}

// An untyped list with a pointer to each end is divided between them where one link was misjudged. The two pieces
// meet at the last node that each has got.
static void absorb_other_end(struct weights *weights, struct pile *pile)
{
	const struct structures *structures = weights->structures;
	struct ownership *ownership = structures->ownership;
	struct entries *entries = &pile->makeup.entries;
	const struct structure *part = structure_at(structures, entries->part);
	if (group_is_typed(part->group) || entries->objects < MANY ||
	    structure_at(structures, part->parent)->direct > 1)
		return;
	uint32_t last = ownership->count - 1;
	while (structure_at(structures, structures->of_place[last])->parent != part->parent)
		last--;
	pointers_each(link, ownership->graph, ownership->nodes[last]) {
		uint32_t other =
			structure_at(structures, structures->of_place[ownership_place(ownership, link->target)])
				->parent;
		const struct structure *field = structure_at(structures, other);
		if (other == part->parent || field->parent != structure_at(structures, part->parent)->parent ||
		    !weights->bytes[other] ||
		    !ownership_pointer(ownership->graph, link->target, ownership->nodes[last]) ||
		    !groups_differ_by_spare(part->group, object_group(structures->grouping, link->target)))
			continue;
		AUTO(makeup_free) struct makeup rest = makeup_of_pile(weights, other);
		add_entries(structures, entries, &rest.entries);
		add_entries(structures, &pile->makeup.bulk, &rest.bulk);
		pile->bytes += weights_take(weights, other);
	}
}

static bool is_left_to_taker(struct selection *selection, uint32_t id)
{
	selection->taken++;
	return selection->taker.take && selection->taker.take(selection->taker.context, selection->weights, id);
}

// The elements of an array have no name but that of the field which holds the array. Nor have untyped blocks of one
// size among others. A parent in a pool
// has its children under the same step, but is no table.
static uint32_t with_its_table(const struct structures *structures, uint32_t id)
{
	for (;; id = structure_at(structures, id)->parent) {
		const struct structure *own = structure_at(structures, id),
				       *above = structure_at(structures, own->parent);
		if (own->kind == STRUCTURE_FIELD && equal(own->name, "[]") && above->kind == STRUCTURE_PART)
			id = own->parent;
		else if (own->kind != STRUCTURE_PART || group_is_typed(own->group))
			return id;
	}
}

static void take_pile(struct selection *selection, uint32_t id)
{
	struct weights *weights = selection->weights;
	id = with_its_table(weights->structures, id);
	struct pile pile = {.structure = id, .makeup = makeup_of_pile(weights, id)};
	pile.bytes = weights_take(weights, id);
	pile.untouched = weights->untouched ? weights->untouched[id] : 0;
	absorb_pieces(weights, &pile);
	absorb_other_end(weights, &pile);
	rivals_find(weights->structures, pile.structure, &pile.makeup.entries, &pile.rivals);
	vector_each(rival, &pile.rivals)
		if (rival->is_index)
			absorb_index(weights, &selection->piles, &pile, rival->holder);
	vector_push(&selection->piles, pile);
}

// The piles in it are findings too, and in place of it if one stands out: by having most of it, with its indexes,
// or by being far larger than the next. What a frame's raw words hold has nothing in common.
static void take_mixed_pile(struct selection *selection, uint32_t id, uint32_t leader)
{
	struct weights *weights = selection->weights;
	for (uint32_t inner; (inner = piles_largest_in(weights, leader, selection->least));)
		leader = inner;
	struct pile whole = {.structure = id,
	                     .bytes = weights->bytes[id],
	                     .makeup = makeup_of_pile(weights, leader),
	                     .leader = leader,
	                     .leader_bytes = weights->bytes[leader]};
	const struct root *root =
		graph_root(weights->structures->ownership->graph, structure_node(weights->structures, id));
	bool is_whole = !root || root->rank != RANK_RAW;
	uint64_t first = 0, second = 0;
	for (uint32_t next = leader; is_whole && next && selection->taken < MOST_PILES;
	     next = piles_largest_in(weights, id, selection->least)) {
		uint64_t bytes = weights->bytes[id];
		if (!is_left_to_taker(selection, next))
			take_pile(selection, next);
		bytes -= weights->bytes[id];
		second = max_u64(second, min_u64(first, bytes));
		first = max_u64(first, bytes);
		is_whole = !explains_most(first, whole.bytes);
	}
	if (!first && !is_left_to_taker(selection, leader))
		take_pile(selection, leader);
	if (!is_whole || (first >= whole.bytes / 100 * STANDS_OUT_PERCENT && first >= second + second / 2)) {
		pile_free(&whole);
		return;
	}
	weights_take(weights, id);
	vector_push(&selection->piles, whole);
}

bool counts_keep_step(uint64_t a, uint64_t b)
{
	uint64_t fewer = min_u64(a, b), more = max_u64(a, b);
	uint64_t multiple = fewer ? (more + fewer / 2) / fewer : 0, expected = multiple * fewer;
	return multiple && multiple <= LARGEST_MULTIPLE &&
	       max_u64(more, expected) - min_u64(more, expected) <= more / STEP_TOLERANCE;
}

static bool holds_entries_of(const struct structures *structures, const struct pile *pile, const struct pile *other)
{
	vector_each(rival, &other->rivals)
		if (structure_is_within(structures, rival->holder, pile->structure))
			return true;
	return false;
}

static bool is_untyped_member_of(const struct structures *structures, const struct pile *pile, uint32_t holder)
{
	return !pile->makeup.entries.name && structure_at(structures, pile->structure)->parent == holder;
}

// As the nodes and the edges of one graph are, or a library's table and the store of its keys.
static bool are_interwoven(const struct structures *structures, const struct pile *a, const struct pile *b)
{
	uint32_t holder = structure_at(structures, a->structure)->parent;
	bool are_related =
		counts_keep_step(a->makeup.entries.count, b->makeup.entries.count) ||
		(structure_at(structures, holder)->kind == STRUCTURE_PART &&
	         is_untyped_member_of(structures, a, holder) && is_untyped_member_of(structures, b, holder));
	return are_related && a->makeup.entries.count >= FEWEST_IN_STEP &&
	       (holds_entries_of(structures, a, b) || holds_entries_of(structures, b, a));
}

// Blocks of one size serve many ends, so what each retains must agree too.
static bool weigh_alike(const struct entries *a, const struct entries *b)
{
	enum { MOST_FACTOR = 4 };
	uint64_t one = a->retained / max_u64(a->objects, 1), other = b->retained / max_u64(b->objects, 1);
	return max_u64(one, other) / MOST_FACTOR <= min_u64(one, other);
}

static bool are_alike(const struct structures *structures, const struct entries *a, const struct entries *b)
{
	uint64_t fewer = min_u64(a->count, b->count), more = max_u64(a->count, b->count);
	bool are_of_one_kind =
		structure_at(structures, a->part)->group == structure_at(structures, b->part)->group &&
		(a->name ? part_is_programs_own(structures, a->part) : weigh_alike(a, b));
	return (fewer >= MANY && are_of_one_kind) ||
	       (fewer >= FEWEST_IN_STEP && fewer * 100 >= more * IN_STEP_PERCENT);
}

static void join_twins(const struct structures *structures, pile_vector *piles, uint64_t whole)
{
	struct pile *first = piles->items;
	vector_each(pile, piles)
		first = pile->bytes > first->bytes ? pile : first;
	if (!first || first->leader || explains_most(first->bytes, whole))
		return;
	vector_each(other, piles) {
		if (other == first || other->leader || !other->bytes ||
		    !(are_alike(structures, &first->makeup.entries, &other->makeup.entries) ||
		      are_interwoven(structures, first, other)))
			continue;
		first->twin = first->twin ? first->twin : other->structure;
		first->bytes += other->bytes;
		other->bytes = 0;
	}
}

pile_vector piles_select(struct weights *weights, uint64_t least, struct pile_taker taker)
{
	uint64_t whole = weights->bytes[0];
	struct selection selection = {.weights = weights, .least = least, .taker = taker};
	// A pile below the limit may pass it with its indexes.
	for (uint32_t id; selection.taken < MOST_PILES && (id = piles_largest(weights, least / 2));) {
		if (is_left_to_taker(&selection, id))
			continue;
		uint32_t leader = piles_largest_in(weights, id, least);
		if (leader)
			take_mixed_pile(&selection, id, leader);
		else
			take_pile(&selection, id);
	}
	pile_vector piles = selection.piles;
	join_twins(weights->structures, &piles, whole);
	size_t kept = 0;
	vector_each(pile, &piles) {
		if (pile->bytes >= least)
			piles.items[kept++] = *pile;
		else
			pile_free(pile);
	}
	piles.count = kept;
	return piles;
}

void piles_free(pile_vector *piles)
{
	vector_each(pile, piles)
		pile_free(pile);
	vector_free(piles);
}
