// Pools: one block that holds many values, reached by pointers into it. The greatest common divisor of the
// distances between those pointers is the size of an element, and the elements that they point at are the samples.
#include "typing/inference.h"
#include "typing/judge.h"

enum { SMALLEST_POOL = 256, FEWEST_ELEMENTS = 6, FEWEST_POINTERS = 3, STRANGERS_ONE_IN = 8 };

/** The pointers of one type into one block. */
struct pool_facts {
	uint32_t object;
	struct type *type;
	struct route route;
	uint64_t stride;
	unsigned count, judged_count;
	size_t earlier; // one more than the index of the last facts about the same block; or 0
	uint32_t offsets[MAX_SAMPLES / 2];
};

struct pools {
	VECTOR(struct pool_facts) list;
	struct map by_object; // and type
	struct map latest;    // by object alone
};

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;
		a = b;
		b = rest;
	}
	return a;
}

/** The type of the elements, if each begins `inset` bytes before where the pointers point. */
static struct type *judge_elements(struct typer *typer, const struct pool_facts *pool, uint64_t inset)
{
	struct sample samples[LENGTH(pool->offsets)];
	size_t count = min_u64(pool->count, LENGTH(pool->offsets));
	for (size_t i = 0; i < count; i++)
		sample_read(typer, pool->object, pool->offsets[i] - inset, pool->stride, &samples[i]);
	struct question question = {0,     {pool->stride, pool->stride}, pool->type,
	                            inset, .is_exact_size = true,        .needs_strong_proof = true};
	const struct tag *tag = &layout_of(typer->typing->values, pool->type)->tag;
	if (tag->type && tag->type->kind == TYPE_ENUM)
		question.tag_name = type_enumerator(typer->types, tag->type,
		                                    tag_value(typer->graph, pool->object, pool->offsets[0], tag));
	return judge(typer, &question, samples, count).type;
}

/** Whether pointers to other structs, which the elements do not contain, show it to be an arena of many types. */
static bool is_arena(struct typer *typer, const struct pool_facts *pool, const struct label *label)
{
	const struct pools *pools = typer->pools;
	uint64_t strangers = 0;
	for (size_t at = map_get(&pools->latest, pool->object); at; at = pools->list.items[at - 1].earlier) {
		const struct pool_facts *other = &pools->list.items[at - 1];
		uint64_t inset = (other->offsets[0] - label->offset) % label->type->size;
		if (type_is_record(other->type) && other->offsets[0] >= label->offset &&
		    !type_contains(typer->types, label->type, inset, other->type) &&
		    (inset || !type_contains(typer->types, other->type, 0, label->type)))
			strangers += other->count;
	}
	return STRANGERS_ONE_IN * strangers >= pool->count;
}

/** Whether it has nothing but pointers to its own kind, so that what it links must be larger. */
static bool is_bare_link(struct typer *typer, struct type *type)
{
	uint64_t links = 0;
	vector_each(step, &layout_of(typer->typing->values, type)->steps)
		links += step->kind == STEP_POINTER && step->type == type;
	return links * typer->graph->word_size == type->size;
}

/** Whether too few pointers lead into it to give a stride, but another element matches their type too. */
static bool is_seldom_used_array(struct typer *typer, const struct pool_facts *pool, struct room room)
{
	uint64_t size = pool->type->size, first = pool->offsets[0];
	if (pool->count >= FEWEST_ELEMENTS || size < 16 || layout_is_link(typer->typing, pool->type) ||
	    first % size || pool->stride % size || !room_fits_array(room, size) ||
	    room.most / size < 4 * (uint64_t)FEWEST_ELEMENTS)
		return false;
	struct match other = match_one(typer, pool->type, pool->object, first ? 0 : size);
	return other.bits >= 3 && !other.contradictions;
}

static void judge_pool(struct typer *typer, struct pool_facts *pool, bool is_last_chance)
{
	pool->judged_count = pool->count;
	struct room room = typer_room(typer, pool->object, 0);
	uint64_t size = pool->type->size, first = pool->offsets[0];
	struct label label = {NULL, FORM_ARRAY, EVIDENCE_INFERRED,
	                      .reason = "pointers lead into it at even distances"};
	bool is_even = pool->count >= FEWEST_POINTERS && pool->stride >= max_u64(size, 8) &&
	               room.most / pool->stride >= FEWEST_ELEMENTS;
	uint64_t rest = is_even ? first % pool->stride : 0;
	if (is_even && pool->stride == size) {
		label.type = is_bare_link(typer, pool->type) ? NULL : pool->type;
		label.offset = rest;
	} else if (is_even) { // either the block has no header, or the pointers lead to the elements' starts
		label.type = judge_elements(typer, pool, rest);
		label.offset = label.type ? 0 : rest;
		label.type = label.type || !rest ? label.type : judge_elements(typer, pool, 0);
	}
	if (!label.type && is_last_chance && is_seldom_used_array(typer, pool, room))
		label = (struct label){pool->type, FORM_ARRAY, EVIDENCE_INFERRED,
		                       .reason = "a pointer of that type leads into it"};
	if (label.type && !is_arena(typer, pool, &label))
		typer_label(typer, pool->object, label, pool->route);
}

void pools_note(struct typer *typer, const struct fact *fact)
{
	if (block_span(typer->graph->objects, fact->object) < SMALLEST_POOL || fact->offset > UINT32_MAX)
		return;
	struct pools *pools = typer->pools = typer->pools ? typer->pools : NEW(struct pools);
	uint64_t key = (uint64_t)fact->object << 32 | fact->type->id;
	if (!map_get(&pools->by_object, key)) {
		vector_push(&pools->list, (struct pool_facts){fact->object, fact->type, fact->route,
		                                              .earlier = map_get(&pools->latest, fact->object)});
		map_put(&pools->latest, fact->object, pools->list.count);
		map_put(&pools->by_object, key, pools->list.count);
	}
	struct pool_facts *pool = &pools->list.items[map_get(&pools->by_object, key) - 1];
	for (size_t i = 0; i < min_u64(pool->count, LENGTH(pool->offsets)); i++)
		if (pool->offsets[i] == fact->offset)
			return;
	if (pool->count < LENGTH(pool->offsets))
		pool->offsets[pool->count] = fact->offset;
	uint64_t first = pool->offsets[0];
	pool->stride = common_divisor(pool->stride, max_u64(first, fact->offset) - min_u64(first, fact->offset));
	if (++pool->count == 16 * MAX_SAMPLES) // no need to wait for a million more
		judge_pool(typer, pool, false);
}

// Pointers to larger types first: they say more, and the smaller may be their members.
void pools_judge(struct typer *typer)
{
	for (uint64_t above = UINT64_MAX, size = 0; typer->pools && above; above = size, size = 0) {
		vector_each(pool, &typer->pools->list)
			if (pool->judged_count != pool->count && pool->type->size < above)
				size = max_u64(size, pool->type->size);
		vector_each(pool, &typer->pools->list)
			if (pool->judged_count != pool->count && pool->type->size == size &&
			    !typer_is_typed(typer, pool->object))
				judge_pool(typer, pool, true);
			else if (pool->type->size == size)
				pool->judged_count = pool->count;
	}
}

void pools_free(struct typer *typer)
{
	if (!typer->pools)
		return;
	vector_free(&typer->pools->list);
	map_free(&typer->pools->by_object);
	map_free(&typer->pools->latest);
	free(typer->pools);
}
