// Findings about pools. A pool keeps all its blocks whether the program needs them or not, so the questions are
// which pool it is, how much of it is still referred to, and by whom. In a tree of pools the finding goes down to
// the name that explains most of the bytes.
#include "views/findings/pools.h"

#include "heap/pools.h"
#include "structures/steps.h"

enum {
	STEEP_FAN_OUT = 20, // child pools for each of many parents, which makes them the better explanation
	LEAST_UNUSED_PERCENT = 33,
	LEAST_UNTOUCHED_PERCENT = 30,
	LEAST_CONTENTS_PERCENT = 25,
	LEAST_REFERRER_PERCENT = 25,
};

/** What the pools in some structures hold. */
struct pool_use {
	uint64_t bytes;      // of all objects in the structures
	uint64_t unused;     // what the pools' own objects count for
	uint64_t blocks;     // the objects that the pools hold
	uint64_t referred;   // those of them that the program refers to
	uint64_t *is_member; // a bitmap of the structures
};

/** The field that has the blocks and the children of the part's pools; 0 if they have none. */
static uint32_t blocks_field(const struct structures *structures, uint32_t pools)
{
	structure_children_each(field, structures, pools)
		if (equal(structure_at(structures, *field)->name, "[]"))
			return *field;
	return 0;
}

static uint32_t go_down(const struct weights *weights, uint32_t pools)
{
	const struct structures *structures = weights->structures;
	for (;;) {
		uint32_t field = blocks_field(structures, pools), child = 0;
		structure_children_each(part, structures, field)
			if (field && weights->bytes[*part] > (child ? weights->bytes[child] : 0) &&
			    is_part_of_pools(structures, *part))
				child = *part;
		uint64_t parents = structure_at(structures, pools)->count,
			 children = structure_at(structures, child)->count;
		if (!child || weights->bytes[child] < weights->bytes[pools] / (children >= MANY ? 3 : 2) ||
		    (parents >= MANY && children < STEEP_FAN_OUT * parents))
			return pools;
		pools = child;
	}
}

static struct pool_use measure_use(const struct finder *finder, const u32_vector *tops)
{
	const struct structures *structures = finder->structures;
	const struct ownership *ownership = structures->ownership;
	const struct referrals *referrals = &finder->analysis->referrals;
	struct pool_use use = {.is_member = bitmap_new(structures->list.count)};
	vector_each(top, tops)
		bitmap_set(use.is_member, *top);
	for (uint32_t id = 1; id < structures->list.count; id++)
		if (bitmap_get(use.is_member, structure_at(structures, id)->parent))
			bitmap_set(use.is_member, id);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!bitmap_get(use.is_member, structures->of_place[place]) ||
		    !ownership_is_object(ownership, place))
			continue;
		uint32_t object = ownership->nodes[place];
		uint64_t size = ownership_size(ownership, place);
		use.bytes += size;
		if (is_pool(finder->analysis->heaps, object)) {
			use.unused += size;
		} else if (referrals->referrers[object] == NO_NODE) { // also what only such blocks point at
			use.blocks += size;
		} else if (bitmap_get(referrals->is_pooled, object)) {
			use.blocks += size;
			use.referred += size;
		}
	}
	return use;
}

/** The pools' unused room that is neither resident nor swapped, if that is much of their size; else 0. */
static uint64_t measure_untouched(const struct finder *finder, const struct pool_use *use)
{
	const struct residency *residency = &finder->analysis->snapshot->residency;
	uint64_t untouched = 0;
	vector_each(heap, &finder->analysis->heaps->list) {
		if (!residency->known || !(*heap)->pools)
			continue;
		vector_each(space, &(*heap)->spaces) {
			const struct memory_pool *pool = heap_pool_of_arena(*heap, space->arena);
			uint32_t place = pool && pool->object != NO_OBJECT
			                         ? ownership_place(finder->analysis->ownership, pool->object)
			                         : 0;
			uint64_t size = space->end - space->start;
			if (place && bitmap_get(use->is_member, finder->structures->of_place[place]))
				untouched += size - min_u64(size, ranges_overlap(&residency->resident, space->start,
				                                                 space->end) +
				                                          ranges_overlap(&residency->swapped,
				                                                         space->start, space->end));
		}
	}
	untouched = min_u64(untouched, use->unused);
	return untouched > use->bytes / 100 * LEAST_UNTOUCHED_PERCENT ? untouched : 0;
}

static void pool_use_free(struct pool_use *use)
{
	free(use->is_member);
}

static void remark_on_use(const struct pool_use *use, struct text *sentence)
{
	unsigned referred = percent_of(use->referred, use->bytes), unused = percent_of(use->unused, use->bytes);
	if (use->blocks - use->referred > use->bytes / 2 && !use->referred)
		sentence_add(sentence, ", of which nothing is still referred to");
	else if (use->blocks - use->referred > use->bytes / 2)
		sentence_add(sentence, ", of which %s%u%% is still referred to", referred ? "" : "under ",
		             referred ? referred : 1);
	if (unused >= LEAST_UNUSED_PERCENT)
		sentence_add(sentence, "; %u%% of it is unused room", unused);
}

/** How the program comes by the object: the first on the way to it that lies in the pools. */
static uint32_t find_entrance(const struct finder *finder, const uint64_t *is_inside, uint32_t *entrances,
                              uint32_t object)
{
	const uint32_t *referrers = finder->analysis->referrals.referrers;
	uint32_t top = object;
	while (!entrances[top] && bitmap_get(is_inside, referrers[top]))
		top = referrers[top];
	uint32_t entrance = entrances[top] ? entrances[top] - 1 : top;
	for (; object != top; object = referrers[object])
		entrances[object] = entrance + 1;
	return entrance;
}

static const char *name_referrer(struct finder *finder, uint32_t entrance)
{
	struct analysis *analysis = finder->analysis;
	uint32_t holder = analysis->referrals.referrers[entrance];
	const struct memory_pool *pool =
		graph_root(analysis->graph, holder) ? NULL : heaps_pool_of(analysis->heaps, holder);
	if (pool && pool->name)
		return pool->type_name;
	const struct pointer *pointer = ownership_pointer(analysis->graph, holder, entrance);
	return structure_path(finder->structures,
	                      finder->structures->of_place[ownership_place(analysis->ownership, holder)],
	                      pointer ? step_name(&analysis->grouping, holder, pointer) : NULL);
}

// A block of the pools may have been charged to a container in it, and is no referrer from outside for that.
static uint64_t *find_inside(const struct finder *finder, const struct pool_use *use, const char *type_name)
{
	const struct ownership *ownership = finder->analysis->ownership;
	uint64_t *is_inside = bitmap_new(ownership->graph->node_count);
	for (uint32_t place = 1; place < ownership->count; place++) {
		if (!ownership_is_object(ownership, place))
			continue;
		bool is_member = bitmap_get(use->is_member, finder->structures->of_place[place]);
		const struct memory_pool *pool =
			is_member ? NULL : heaps_pool_of(finder->analysis->heaps, ownership->nodes[place]);
		if (is_member || (pool && pool->name && equal(pool->type_name, type_name)))
			bitmap_set(is_inside, ownership->nodes[place]);
	}
	return is_inside;
}

/** What leads the program to most of the blocks that it refers to; NULL if no one thing does. */
static const char *find_referrer(struct finder *finder, const struct pool_use *use, const char *type_name)
{
	struct ownership *ownership = finder->analysis->ownership;
	const struct graph *graph = ownership->graph;
	const struct referrals *referrals = &finder->analysis->referrals;
	AUTO_FREE uint64_t *is_inside = find_inside(finder, use, type_name);
	AUTO_FREE uint32_t *entrances = NEW_ARRAY(uint32_t, graph->object_count); // each one more than its index
	AUTO_MAP bytes = {0};                                                     // by the structure that refers
	uint64_t most = 0;
	uint32_t best = 0;
	bitmap_each(object, is_inside, graph->object_count) {
		if (referrals->referrers[object] == NO_NODE || !bitmap_get(referrals->is_pooled, object))
			continue;
		uint32_t entrance = find_entrance(finder, is_inside, entrances, object);
		const struct root *root = graph_root(graph, referrals->referrers[entrance]);
		if (is_pool(graph->heaps, object) || is_pool(graph->heaps, entrance) ||
		    (root && root->rank == RANK_RAW))
			continue;
		uint32_t holder =
			finder->structures->of_place[ownership_place(ownership, referrals->referrers[entrance])];
		uint64_t sum = map_get(&bytes, holder) + block_size(graph->objects, object);
		map_put(&bytes, holder, sum);
		best = sum > most ? entrance : best;
		most = max_u64(most, sum);
	}
	return most && most >= use->referred / 100 * LEAST_REFERRER_PERCENT ? name_referrer(finder, best) : NULL;
}

static const char *name_contents(struct finder *finder, const struct weights *weights, uint32_t pools)
{
	uint32_t field = blocks_field(finder->structures, pools);
	if (!field || !weights->bytes[field])
		return "";
	AUTO(makeup_free) struct makeup makeup = makeup_of_pile(weights, field);
	const struct entries *most =
		makeup.entries.shallow > makeup.bulk.shallow / 4 * 3 ? &makeup.entries : &makeup.bulk;
	unsigned percent = percent_of(most->shallow, weights->bytes[pools]);
	if (percent < LEAST_CONTENTS_PERCENT || is_part_of_pools(finder->structures, most->part))
		return "";
	return pool_format(finder->pool, "; %u%% of it is %s", percent, name_entries(finder, most));
}

/** The group that most of the pools' bytes lead through; 0 if they have no blocks. */
static uint32_t group_of_blocks(const struct structures *structures, uint32_t pools)
{
	uint32_t id = blocks_field(structures, pools);
	const struct structure *field = structure_at(structures, id);
	return field->parent && field->child_count
	               ? structure_at(structures, structure_largest_child(structures, id))->group
	               : 0;
}

// Pools without a name are one thing if nothing but offsets tells their holders' fields apart, or they hold the
// same.
static bool are_namesakes(struct structures *structures, uint32_t pools, uint32_t other)
{
	const struct structure *own = structure_at(structures, pools), *part = structure_at(structures, other);
	if (part->kind != STRUCTURE_PART || part->group != own->group || part->state != own->state)
		return false;
	const struct structure *field = structure_at(structures, own->parent),
			       *its = structure_at(structures, part->parent);
	const char *name =
		heaps_pool_of(structures->ownership->graph->heaps, structure_node(structures, pools))->name;
	// The member that leads to the chunks may be the same in all, and then the members around it tell them
	// apart.
	bool is_in_root = structure_at(structures, field->parent)->kind == STRUCTURE_ROOT;
	if (field->declaration || its->declaration)
		return equal(field->declaration, its->declaration) &&
		       (name || (equal(field->name, its->name) && (!is_in_root || field->parent == its->parent)));
	return name || structure_root(structures, pools) == structure_root(structures, other) ||
	       (group_of_blocks(structures, pools) &&
	        group_of_blocks(structures, pools) == group_of_blocks(structures, other));
}

static const char *name_parent(const struct structures *structures, uint32_t pools)
{
	uint32_t holder = structure_at(structures, structure_at(structures, pools)->parent)->parent;
	return is_part_of_pools(structures, holder) ? part_type_name(structures, holder) : NULL;
}

// Where the weights are of growth, so is the count.
static uint64_t count_pools(const struct weights *weights, uint32_t pools)
{
	const struct structure *part = structure_at(weights->structures, pools);
	if (weights->untouched)
		return part->count;
	return max_u64(share_of(part->count, weights->bytes[pools], max_u64(part->bytes, 1)), 1);
}

/** The part of pools that the pile consists of, or lies in; else 0. */
static uint32_t pools_of_pile(const struct weights *weights, uint32_t pile)
{
	const struct structures *structures = weights->structures;
	uint32_t above = structure_at(structures, pile)->parent;
	if (above && is_part_of_pools(structures, above) && blocks_field(structures, above) == pile)
		return above;
	for (uint32_t id = pile; id && weights->bytes[id] > weights->bytes[pile] / 2;
	     id = weights_heaviest_child(weights, id)) {
		if (is_part_of_pools(structures, id))
			return id;
		const struct structure *part = structure_at(structures, id);
		if (part->kind == STRUCTURE_PART && part->count >= MANY && part_is_programs_own(structures, id))
			break; // each has a pool, but they are what there are too many of
	}
	return 0;
}

bool take_pools(struct finder *finder, struct weights *weights, uint32_t pile, uint64_t least, bool is_growth)
{
	struct structures *structures = finder->structures;
	uint32_t top = finder->analysis->referrals.referrers ? pools_of_pile(weights, pile) : 0;
	if (!top)
		return false;
	uint32_t pools = go_down(weights, top), field = structure_at(structures, pools)->parent;
	const char *contents = name_contents(finder, weights, pools),
		   *path = structure_path(structures, field, NULL);
	uint64_t own_count = count_pools(weights, pools), count = own_count;
	u32_vector taken = {0};
	vector_push(&taken, pools == top && pile < top ? pile : pools);
	uint64_t bytes = weights_take(weights, taken.items[0]);
	for (uint32_t id = 1; id < structures->list.count; id++) {
		if (!weights->bytes[id] || structure_is_within(structures, pools, id) ||
		    !are_namesakes(structures, pools, id))
			continue;
		count += count_pools(weights, id);
		bytes += weights_take(weights, id);
		vector_push(&taken, id);
	}
	AUTO(pool_use_free) struct pool_use use = measure_use(finder, &taken);
	vector_free(&taken);
	uint64_t untouched = is_growth ? 0 : measure_untouched(finder, &use);
	use.bytes -= untouched;
	use.unused -= untouched;
	bytes = untouched ? min_u64(bytes, use.bytes) : bytes;

	const char *parent = name_parent(structures, pools);
	AUTO_TEXT sentence = {0};
	text_format(&sentence, "%s in %s %s", is_growth ? "more" : "is", human_count(count).text,
	            name_pools(finder, pools, count));
	text_format(&sentence, "%s %s %s", count > own_count ? ", most of it" : "", parent ? "under" : "at",
	            parent ? parent : path);
	remark_on_use(&use, &sentence);
	if (untouched)
		sentence_add(&sentence, "; %s more is allocated but untouched", human_size(untouched).text);
	else // its share is of what is allocated
		sentence_add(&sentence, "%s", contents);
	remark_on_texts(finder, pools, false, &sentence);
	const char *referrer = find_referrer(finder, &use, part_type_name(structures, pools));
	if (referrer && !equal(referrer, path))
		sentence_add(&sentence, "; its blocks are referred to by %s", referrer);
	remark_on_owner(finder, field, &sentence);
	if (bytes >= least)
		finder_add(finder, (struct finding){.kind = is_growth ? "growth" : "retention",
		                                    .bytes = bytes,
		                                    .subject = path,
		                                    .explanation = sentence_finish(finder, &sentence),
		                                    .next = tree_of_root(path),
		                                    .structure = field,
		                                    .place = structure_at(structures, pools)->largest});
	return true;
}

void remark_on_pools(struct finder *finder, const struct pile *pile, struct text *sentence)
{
	const struct referrals *referrals = &finder->analysis->referrals;
	const u32_vector *sample = &pile->makeup.entries.sample;
	if (!referrals->referrers)
		return;
	size_t unreferred = 0;
	vector_each(object, sample)
		unreferred += bitmap_get(referrals->is_pooled, *object) && referrals->referrers[*object] == NO_NODE;
	if (unreferred > sample->count / 2) {
		sentence_add(sentence, "; nothing refers to them, but they live as long as their parent");
		return;
	}
	u32_vector top = {0};
	vector_push(&top, pile->structure);
	AUTO(pool_use_free) struct pool_use use = measure_use(finder, &top);
	vector_free(&top);
	if (use.unused && use.unused + use.blocks > use.bytes / 2) {
		sentence_add(sentence, "; most of it is in pools");
		remark_on_use(&use, sentence);
	} else if (use.blocks - use.referred > use.bytes / 2) {
		sentence_add(sentence, "; nothing refers to %u%% of it, which lives as long as its parent",
		             percent_of(use.blocks - use.referred, use.bytes));
	}
}
