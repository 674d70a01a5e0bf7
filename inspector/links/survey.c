// Each group is sampled at random, and one pass over all pointers tallies those that hit the sample, by
// field. Objects with one pointer to them, with several and with very many are sampled apart, or the few that need
// a decision would be missed among the rest. A few pointers of each field are then followed for some steps, to see
// whether they lead back or lead on.
#include "links/survey.h"

#include "base/text.h"

enum {
	EXAMPLES = 3,
	OWN_TABLE_POINTERS = 256, // an array with more is a field of its own, and not one with others of its group
	CHAIN_STEPS = 3,
	RARE = 64, // a field with fewer targets in the sample
	WAY_BACK_STEPS = 3,
	WAY_BACK_POINTERS = 8, // that are tried of each object on the way
};

struct example {
	uint32_t holder;
	struct pointer pointer;
};

struct tally {
	uint32_t pointers, last_target;
	struct example examples[EXAMPLES];
};

enum { ONE_REFERRER, SEVERAL_REFERRERS, HUBS, STRATA_IN_GROUP };

struct surveyor {
	struct survey *survey;
	uint32_t *strides; // by stratum: how many objects each in the sample stands for; 0 if none is in it
	uint64_t *is_sampled;
	VECTOR(struct tally) tallies; // by use
	struct map reached;           // a set of pairs of a use and a target
};

static inline size_t stratum_of(const struct survey *survey, uint32_t object)
{
	return STRATA_IN_GROUP * (size_t)object_group(survey->grouping, object) +
	       bitmap_get(survey->counts.has_several, object) + bitmap_get(survey->counts.is_hub, object);
}

static uint32_t *find_strides(const struct survey *survey)
{
	size_t count = STRATA_IN_GROUP * (size_t)survey->grouping->count;
	uint32_t *sizes = NEW_ARRAY(uint32_t, count), object_count = survey->graph->object_count;
#pragma omp parallel if (object_count >= FEWEST_FOR_THREADS)
	{
		AUTO_FREE uint32_t *own = NEW_ARRAY(uint32_t, count);
#pragma omp for
		for (uint32_t object = 0; object < object_count; object++)
			own[stratum_of(survey, object)]++;
#pragma omp critical
		for (size_t i = 0; i < count; i++)
			sizes[i] += own[i];
	}
	for (size_t i = 0; i < count; i++) {
		bool needs_no_decision = i % STRATA_IN_GROUP == ONE_REFERRER && !sizes[i + SEVERAL_REFERRERS];
		sizes[i] = needs_no_decision ? 0 : sizes[i] / SURVEY_SAMPLE + 1;
	}
	return sizes;
}

// Not at a fixed stride, which could fall in step with the order of allocation.
static void choose_sample(struct surveyor *surveyor)
{
	const struct survey *survey = surveyor->survey;
	uint32_t object_count = survey->graph->object_count;
#pragma omp parallel for if (object_count >= FEWEST_FOR_THREADS)
	for (uint32_t first = 0; first < object_count; first += 64) {
		uint64_t bits = 0;
		for (uint32_t object = first; object < min_u64(first + 64, object_count); object++) {
			uint64_t stride = surveyor->strides[stratum_of(survey, object)];
			bits |= (uint64_t)(stride && !((hash_number(object) >> 32) * stride >> 32)) << object % 64;
		}
		surveyor->is_sampled[first / 64] = bits;
	}
}

static uint32_t element_words(const struct graph *graph, const struct type *element)
{
	return element ? max_u64(min_u64(element->size >> graph->word_shift, LAST_SLOT), 1) : 1;
}

struct holder_fields survey_holder(const struct survey *survey, uint32_t node)
{
	const struct graph *graph = survey->graph;
	const struct root *root = graph_root(graph, node);
	bool has_many = graph_pointer_count(graph, node) > OWN_TABLE_POINTERS;
	if (root) {
		bool is_array = root->type && root->type->kind == TYPE_ARRAY;
		return (struct holder_fields){.id = UINT64_C(1) << 32 | node,
		                              .key = hash_string(root->name),
		                              .period = is_array ? element_words(graph, root->type->target)
		                                                 : has_many};
	}
	uint32_t group = object_group(survey->grouping, node);
	const struct label *label = group_label(survey->grouping, group);
	struct holder_fields fields = {.id = has_many ? UINT64_C(1) << 32 | node : group, .period = has_many};
	if (node_is_array(survey->grouping, node))
		fields.period = element_words(graph, label ? label->type : NULL);
	return fields;
}

static uint32_t field_slot(const struct holder_fields *holder, struct pointer pointer)
{
	return !holder->period ? pointer.slot : holder->period == 1 ? 0 : pointer.slot % holder->period;
}

/** What tells apart the uses of one holder. */
static inline uint64_t field_id(uint32_t slot, bool is_start, uint32_t group, bool is_hub)
{
	return ((uint64_t)slot << 1 | is_start) << 32 | group << 1 | is_hub;
}

static inline uint64_t field_id_of(const struct survey *survey, const struct holder_fields *holder,
                                   struct pointer pointer)
{
	return field_id(field_slot(holder, pointer), pointer.is_start,
	                object_group(survey->grouping, pointer.target),
	                bitmap_get(survey->counts.is_hub, pointer.target));
}

static uint64_t use_id(const struct survey *survey, const struct holder_fields *holder, struct pointer pointer)
{
	return hash_pair(holder->id, field_id_of(survey, holder, pointer));
}

static const struct field_use *use_by_id(const struct survey *survey, uint64_t id)
{
	uint64_t number = map_get(&survey->use_ids, id);
	return number ? &survey->uses.items[number - 1] : NULL;
}

static const struct field_use *chain_through(const struct survey *survey, uint32_t group, struct pointer pointer)
{
	const struct field_use *use =
		use_by_id(survey, hash_pair(group, field_id(pointer.slot, pointer.is_start, group, false)));
	return use && use->sampled >= RARE && role_is_chain(use->role) ? use : NULL;
}

// A list has odd nodes: one that malloc gave spare bytes, or that very many point at. Their links are the list's
// too.
const struct field_use *survey_use(const struct survey *survey, const struct holder_fields *holder,
                                   struct pointer pointer)
{
	const struct field_use *use = use_by_id(survey, use_id(survey, holder, pointer));
	if ((use && use->sampled >= RARE) || holder->period || holder->id > UINT32_MAX)
		return use;
	uint32_t group = object_group(survey->grouping, pointer.target);
	const struct field_use *chain = chain_through(survey, holder->id, pointer);
	if (!chain && holder->id > group && groups_differ_by_spare(holder->id, group))
		chain = chain_through(survey, group, pointer);
	return chain ? chain : use;
}

const struct field_use *survey_recent_use(const struct survey *survey, struct recent_uses *recent,
                                          const struct holder_fields *holder, struct pointer pointer)
{
	uint64_t field = field_id_of(survey, holder, pointer),
		 holder_id = 2 * holder->id + (holder->period != 0) + 1;
	struct recent_use *entry = &recent->entries[(holder_id + field + (field >> 31)) % LENGTH(recent->entries)];
	if (entry->holder != holder_id || entry->field != field)
		*entry = (struct recent_use){
			.holder = holder_id, .field = field, .use = survey_use(survey, holder, pointer)};
	return entry->use;
}

static void tally_pointer(struct surveyor *surveyor, uint32_t node, const struct holder_fields *holder,
                          struct pointer pointer)
{
	struct survey *survey = surveyor->survey;
	uint64_t id = use_id(survey, holder, pointer), index = map_get(&survey->use_ids, id);
	if (!index--) {
		index = survey->uses.count;
		uint64_t key = holder->key ? holder->key
		                           : group_key(survey->grouping, object_group(survey->grouping, node));
		vector_push(&survey->uses, (struct field_use){.key = hash_pair(key, field_slot(holder, pointer))});
		vector_push(&surveyor->tallies, (struct tally){.last_target = NO_OBJECT});
		map_put(&survey->use_ids, id, index + 1);
	}
	struct tally *tally = &surveyor->tallies.items[index];
	if (pointer.target != tally->last_target && map_claim(&surveyor->reached, index << 32 | pointer.target)) {
		survey->uses.items[index].sampled++;
		survey->uses.items[index].reach += surveyor->strides[stratum_of(survey, pointer.target)];
	}
	tally->last_target = pointer.target;
	// A reservoir: each pointer so far has the same chance to be an example.
	uint64_t place =
		tally->pointers < EXAMPLES ? tally->pointers : hash_number(tally->pointers) % tally->pointers;
	if (place < EXAMPLES)
		tally->examples[place] = (struct example){.holder = node, .pointer = pointer};
	tally->pointers++;
}

static void tally_fields(struct surveyor *surveyor)
{
	const struct graph *graph = surveyor->survey->graph;
	uint32_t node = 0, known = NO_NODE;
	struct holder_fields holder = {0};
	AUTO_FREE uint64_t *selected = referrers_select(graph, surveyor->is_sampled);
	bitmap_each(index, selected, graph->pointers.count) {
		struct pointer pointer = graph->pointers.items[index];
		if (link_is_weak(pointer.link))
			continue;
		node = graph_holder_of(graph, index, node);
		if (node != known)
			holder = survey_holder(surveyor->survey, known = node);
		tally_pointer(surveyor, node, &holder, pointer);
	}
}

static const struct pointer *pointer_in_slot(const struct graph *graph, uint32_t node, struct pointer model)
{
	return graph_pointer_at(graph, node, pointer_offset(graph, &model));
}

/** The pointer from the example's target straight back to its holder; or NULL. */
static const struct pointer *inverse_of(const struct graph *graph, const struct example *example)
{
	uint32_t tried = 0;
	pointers_each(pointer, graph, example->pointer.target) {
		if (pointer->target == example->holder && pointer->link != LINK_STALE)
			return pointer;
		if (++tried == OWN_TABLE_POINTERS)
			break;
	}
	return NULL;
}

// Nodes of one list need not be of one group: they may differ in size, or in their class.
static bool leads_on(const struct survey *survey, const struct example *example)
{
	uint32_t node = example->pointer.target;
	if (object_group(survey->grouping, example->holder) == object_group(survey->grouping, node))
		return true;
	for (unsigned step = 0; step < CHAIN_STEPS; step++) {
		const struct pointer *next = pointer_in_slot(survey->graph, node, example->pointer);
		if (!next || next->target == example->holder || next->target == example->pointer.target)
			return false;
		node = next->target;
	}
	return true;
}

// Where many point at one target, the holder itself may lie far down a list, so any that points in the same way
// will do.
static bool leads_to_a_holder(const struct survey *survey, const struct example *example)
{
	const struct graph *graph = survey->graph;
	uint32_t target = example->pointer.target, group = object_group(survey->grouping, example->holder);
	uint32_t queue[OWN_TABLE_POINTERS] = {target};
	size_t count = 1, next = 0;
	for (unsigned step = 0; step < WAY_BACK_STEPS; step++) {
		for (size_t end = count; next < end; next++) {
			size_t limit =
				min_u64(count + (step ? WAY_BACK_POINTERS : LENGTH(queue) / 4), LENGTH(queue));
			pointers_each(pointer, graph, queue[next]) {
				const struct pointer *back =
					pointer_in_slot(graph, pointer->target, example->pointer);
				if (back && back->target == target &&
				    object_group(survey->grouping, pointer->target) == group)
					return true;
				if (count < limit)
					queue[count++] = pointer->target;
				if (pointer - &graph->pointers.items[graph->first[queue[next]]] ==
				    LENGTH(queue) / 4)
					break;
			}
		}
	}
	return false;
}

static bool is_shared(const struct surveyor *surveyor, const struct field_use *use)
{
	return 2 * (uint64_t)surveyor->tallies.items[use - surveyor->survey->uses.items].pointers >
	       3 * (uint64_t)use->sampled;
}

// The two directions of a list are alike. Which is called backward decides only by which end a path names it.
static bool runs_backward(const struct surveyor *surveyor, const struct example *example,
                          const struct pointer *inverse)
{
	const struct survey *survey = surveyor->survey;
	struct holder_fields other = survey_holder(survey, example->pointer.target);
	const struct field_use *inverse_use = survey_use(survey, &other, *inverse);
	if (link_is_weak(inverse->link) || (inverse_use && is_shared(surveyor, inverse_use)))
		return false;
	struct typing *typing = survey->grouping->typing;
	bool is_named_so = strcasestr(typing_field_name(typing, example->holder, &example->pointer), "prev");
	bool is_inverse_named_so = strcasestr(typing_field_name(typing, example->pointer.target, inverse), "prev");
	return is_named_so != is_inverse_named_so ? is_named_so : example->pointer.slot > inverse->slot;
}

static enum field_role role_of_example(const struct surveyor *surveyor, const struct field_use *use,
                                       const struct example *example)
{
	const struct survey *survey = surveyor->survey;
	if (graph_root(survey->graph, example->holder))
		return is_shared(surveyor, use) ? ROLE_SHARING : ROLE_SOLE;
	if (is_shared(surveyor, use))
		return leads_to_a_holder(survey, example) ? ROLE_WAY_BACK : ROLE_SHARING;
	const struct pointer *inverse = inverse_of(survey->graph, example);
	if (leads_on(survey, example))
		return !inverse                                    ? ROLE_CHAIN
		       : runs_backward(surveyor, example, inverse) ? ROLE_BACKWARD
		                                                   : ROLE_FORWARD;
	if (!inverse)
		return !survey_holder(survey, example->holder).period && leads_to_a_holder(survey, example)
		               ? ROLE_CYCLE
		               : ROLE_SOLE;
	if (link_is_weak(inverse->link))
		return ROLE_SOLE;
	struct holder_fields other = survey_holder(survey, example->pointer.target);
	const struct field_use *inverse_use = survey_use(survey, &other, *inverse);
	return inverse_use && !is_shared(surveyor, inverse_use) ? ROLE_COMPANION : ROLE_SOLE;
}

static enum field_role find_role(const struct surveyor *surveyor, const struct field_use *use)
{
	const struct tally *tally = &surveyor->tallies.items[use - surveyor->survey->uses.items];
	enum field_role first = role_of_example(surveyor, use, &tally->examples[0]);
	if (tally->pointers < EXAMPLES)
		return first;
	enum field_role second = role_of_example(surveyor, use, &tally->examples[1]);
	return first == second ? first : role_of_example(surveyor, use, &tally->examples[2]);
}

void survey_take(struct survey *survey, const struct object_groups *grouping)
{
	const struct graph *graph = grouping->typing->graph;
	*survey = (struct survey){.grouping = grouping, .graph = graph, .counts = referrers_count(graph)};
	struct surveyor surveyor = {
		.survey = survey, .strides = find_strides(survey), .is_sampled = bitmap_new(graph->object_count)};
	choose_sample(&surveyor);
	tally_fields(&surveyor);
	vector_each(use, &survey->uses)
		use->role = find_role(&surveyor, use);
	free(surveyor.strides);
	free(surveyor.is_sampled);
	vector_free(&surveyor.tallies);
	map_free(&surveyor.reached);
}

void survey_free(struct survey *survey)
{
	referrer_counts_free(&survey->counts);
	vector_free(&survey->uses);
	map_free(&survey->use_ids);
}
