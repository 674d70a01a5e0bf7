#include "typing/facts/facts.h"

enum { MAX_FACTS_OF_A_TYPE = 4 };

#define stored_each(stored, store, object)                                                                         \
	for (const struct stored_fact *stored = (store)->list.items + packed_get(&(store)->latest, object);        \
	     (stored) != (store)->list.items; (stored) = (store)->list.items + (stored)->earlier)

void fact_store_init(struct fact_store *store, const struct graph *graph)
{
	*store = (struct fact_store){.graph = graph,
	                             .prefix = prefixes_survey(graph),
	                             .latest = packed_new(graph->object_count, UINT16_MAX)};
	vector_push(&store->list, (struct stored_fact){0});
}

void fact_store_free(struct fact_store *store)
{
	packed_free(&store->latest);
	vector_free(&store->list);
}

bool fact_store_wants(const struct fact_store *store, uint32_t object, const struct fact *fact)
{
	if (store->list.items[packed_get(&store->latest, object)].count >= MAX_FACTS)
		return false;
	unsigned of_type = 0;
	stored_each(stored, store, object) {
		const struct fact *known = &stored->fact;
		bool is_same_type = known->type == fact->type && known->arm_count == fact->arm_count &&
		                    fact_type(known, 0) == fact_type(fact, 0);
		if (fact->claim == CLAIM_ADDRESS && known->claim > CLAIM_ADDRESS)
			return false;
		if (known->offset == fact->offset && is_same_type && known->claim >= fact->claim)
			return false;
		of_type += is_same_type;
	}
	return of_type < MAX_FACTS_OF_A_TYPE;
}

static uint32_t offset_bit(uint64_t offset)
{
	return 1U << hash_number(offset) % OFFSET_BITS;
}

void fact_store_add(struct fact_store *store, uint32_t object, const struct fact *fact)
{
	const struct stored_fact *earlier = &store->list.items[packed_get(&store->latest, object)];
	vector_push(&store->list, (struct stored_fact){.fact = *fact,
	                                               .earlier = packed_get(&store->latest, object),
	                                               .count = earlier->count + 1,
	                                               .offsets = earlier->offsets | offset_bit(fact->offset)});
	packed_expect(&store->latest, store->list.count - 1);
	packed_set(&store->latest, object, store->list.count - 1);
}

bool fact_store_has(const struct fact_store *store, uint32_t object, uint64_t offset, const struct type *type)
{
	if (!(store->list.items[packed_get(&store->latest, object)].offsets & offset_bit(offset)))
		return false;
	stored_each(stored, store, object)
		if (stored->fact.type == type && stored->fact.offset == offset)
			return true;
	return false;
}

bool fact_store_sees_owner(const struct fact_store *store, const struct sample *sample, uint64_t from, uint64_t to)
{
	const struct pointer *end = graph_pointer_from(store->graph, sample->object, min_u64(to, sample->most));
	for (const struct pointer *pointer = graph_pointer_from(store->graph, sample->object, from); pointer < end;
	     pointer++)
		if (!bitmap_get(store->graph->has_several_pointers, pointer->target))
			return true;
	return false;
}

static bool comes_before(const struct fact *one, const struct fact *other)
{
	if (one->claim != other->claim)
		return one->claim > other->claim;
	return one->offset != other->offset ? one->offset < other->offset : one->type->size > other->type->size;
}

static void insert(struct subject *subject, const struct fact *fact)
{
	unsigned at = subject->fact_count++;
	for (; at && comes_before(fact, &subject->facts[at - 1]); at--)
		subject->facts[at] = subject->facts[at - 1];
	subject->facts[at] = *fact;
}

void subject_open(const struct fact_store *store, uint32_t object, const struct fact *extra, struct subject *ret)
{
	sample_open(store->graph, object, &ret->sample);
	ret->fact_count = 0;
	if (extra)
		insert(ret, extra);
	stored_each(stored, store, object)
		if (ret->fact_count < LENGTH(ret->facts))
			insert(ret, &stored->fact);
	// The program has no pointers to a prefix, so with one the number there is a member that gives the size.
	if (store->prefix.length && (!ret->fact_count || ret->facts[0].offset >= store->prefix.length))
		sample_skip_prefix(&ret->sample, store->prefix);
}

uint64_t subject_key(const struct subject *subject)
{
	uint64_t key = hash_pair(subject->sample.start, subject->sample.most);
	for (const struct fact *fact = subject->facts; fact < subject->facts + subject->fact_count; fact++) {
		uint64_t types = fact->claim;
		for (unsigned i = 0; i < fact_type_count(fact); i++)
			types = hash_pair(types, fact_type(fact, i)->id);
		key += hash_pair(types, fact->offset);
	}
	return key;
}
